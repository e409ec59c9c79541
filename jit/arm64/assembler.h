#pragma once

#include <asmjit/arm.h>
#include <asmjit/arm/a64assembler.h>

#include "jit/arm64/mnemonics.h"
#include "jit/arm64/registers.h"
#include "jit/codegen/asmjit_assembler.h"

namespace hunch::jit::arm64 {

namespace a64 = asmjit::a64;

constexpr a64::GpX scratch = a64::x16;
constexpr a64::GpX second_scratch = a64::x17;

inline asmjit::Label to_label(CodeLabel label) { return asmjit::Label(static_cast<uint32_t>(label)); }

inline a64::Gp general(uint32_t number, bool is_narrow) {
  return is_narrow ? a64::Gp(a64::w(number)) : a64::Gp(a64::x(number));
}
inline a64::Gp like(const a64::Gp& chosen, const a64::Gp& model) { return general(chosen.id(), model.isGpW()); }

// The instruction that reads or writes `size_in_bytes` of a general register. A read fills the rest with zeros.
asmjit::InstId load_instruction(uint32_t size_in_bytes, bool acquires = false);
asmjit::InstId store_instruction(uint32_t size_in_bytes, bool releases = false);

inline bool fits_add_immediate(int64_t amount) { return amount > -4096 && amount < 4096; }

// Whether a load or store can hold the offset itself.
bool fits_access(int64_t offset, uint32_t size_in_bytes);

// Its operations work in the second scratch register and, if that is not enough, in the link register, which is free
// wherever a frame holds the return address.
class Assembler final : public AsmjitAssembler {
 public:
  explicit Assembler(EmitOptions options);

  CodeLabel new_label() override { return static_cast<CodeLabel>(as_.newLabel().id()); }
  void bind(CodeLabel label) override { as_.bind(to_label(label)); }
  uint32_t offset_of(CodeLabel label) const override { return as_.code()->labelOffset(to_label(label)); }

  a64::Assembler& encoder() { return as_; }
  void load_constant(const a64::Gp& to, int64_t value);
  // May use the second scratch register.
  void add_constant(const a64::Gp& to, const a64::Gp& from, int64_t amount);
  // Likewise. Returns the flags that mean `condition`.
  a64::CondCode compare(Condition condition, const a64::Gp& left, const Source& right);
  void jump_if(a64::CondCode code, CodeLabel target);
  void jump_if_zero(const a64::Gp& value, bool is_zero, CodeLabel target);
  void jump_on_bit(const a64::Gp& value, uint32_t bit, bool is_set, CodeLabel target);  // Only if `is_short`.
  // An instruction that asmjit is not asked to encode.
  void emit_word(uint32_t word, Mnemonic mnemonic);

  // The most bytes that the code can have. A conditional branch or a literal's load reaches only a megabyte, and a
  // branch on a bit 32 KB.
  size_t size_bound = 0;
  bool is_long() const { return size_bound >= 1 << 20; }
  bool is_short() const { return size_bound < 1 << 15; }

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
  void load_reference(const a64::Gp& to, const Reference& reference);
  // These two use `spare` if they must.
  a64::Mem reach(const Memory& memory, const a64::Gp& spare);
  a64::Gp in_register(const Source& source, const a64::Gp& spare);
  void count(asmjit::InstId instruction, const Reference& counter);
  void transfer_entry_registers(bool saves);
  void transfer_all_registers(bool saves, KeptVectors kept);

  a64::Assembler as_;
};

}  // namespace hunch::jit::arm64
