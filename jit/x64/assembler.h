#pragma once

#include "jit/codegen/asmjit_assembler.h"
#include "jit/x64/encoder.h"
#include "jit/x64/registers.h"

namespace hunch::jit::x64 {

constexpr x86::Gpq scratch = x86::r11;
constexpr x86::Xmm float_scratch = x86::xmm15;

x86::Gp sized(const x86::Gp& whole, uint32_t size_in_bytes);

class Assembler final : public AsmjitAssembler {
 public:
  explicit Assembler(EmitOptions options);

  Encoder& encoder() { return as_; }
  // The instruction just emitted holds the reference, and then `trailing_bytes` more.
  void note(const Reference& reference, uint32_t trailing_bytes = 0);
  void jump_if(x86::CondCode code, CodeLabel target);

  CodeLabel new_label() override;
  void bind(CodeLabel label) override;
  uint32_t offset_of(CodeLabel label) const override { return labels_[static_cast<size_t>(label)].offset; }
  MachineCode finish() override;
  void align_loop() override;
  void load(Register to, const Source& from) override;
  void store(const Memory& to, const Source& from) override;
  void load_address(Register to, const Memory& place) override;
  void load_address(Register to, CodeLabel label) override;
  void load_thread_local(Register to, int32_t offset) override;
  void touch(Register object) override;
  void compute(Arithmetic operation, Register to, Register left, const Source& right) override;
  void zero_extend(Register value) override;
  void jump(CodeLabel target) override;
  void branch(Condition condition, const Source& left, const Source& right, CodeLabel target) override;
  void branch_on_range(Register address, const Memory& range, bool outcome, CodeLabel target) override;
  void count_up(const Reference& counter) override;
  void count_down(const Reference& counter, CodeLabel if_negative) override;
  void branch_unless_one(const Reference& byte, CodeLabel target) override;
  void call(const Source& target) override;
  void jump_to(const Source& target) override;
  void call_c_function() override;
  void trap() override;
  void push_frame(int32_t size_in_bytes) override;
  void pop_frame() override;
  void return_to_caller() override;
  void push_entry_frame() override;
  void pop_entry_frame() override;
  void fake_call(CodeLabel returns_to) override;
  void drop_entry_frame() override;
  void push_all_registers(KeptVectors kept) override;
  void pop_all_registers(KeptVectors kept) override;

 private:
  // asmjit's own labels, which cost more, serve only within one instruction of the IR, and for its data.
  struct LabelState {
    uint32_t offset;  // Until it is bound, the end of the last distance that waits for it, which holds the one before.
    bool is_bound;
  };

  void jump_with(std::string_view name, uint8_t short_opcode, uint16_t opcode, CodeLabel target);
  void append_distance(CodeLabel target);
  void load_reference(const x86::Gp& to, const Reference& reference);
  void compare_by_borrowing(const Memory& left, const Source& right);
  // May use the scratch register. An immediate operand must fit a byte.
  void emit_at_address(asmjit::InstId instruction, const Reference& address, uint32_t size_in_bytes,
                       const asmjit::Operand& immediate = {});

  Encoder as_;
  std::vector<LabelState> labels_;
  uint32_t waiting_label_count_ = 0;
};

// The flags that mean `condition` after integers have been compared.
inline x86::CondCode code_of(Condition condition) {
  using enum x86::CondCode;
  constexpr x86::CondCode codes[] = {kE, kNE, kL, kGE, kG, kLE, kB, kAE, kA, kBE};
  return codes[static_cast<int>(condition)];
}

}  // namespace hunch::jit::x64
