#pragma once

#include <array>
#include <optional>
#include <variant>

#include "base/os_processor.h"
#include "jit/codegen/emitter_base.h"
#include "jit/x64/code_buffer.h"
#include "vm/helpers/helpers.h"

namespace hunch::jit::x64 {

// Emits x64 for IR instructions whose registers are chosen. The members are defined by family: emitter.cpp has frames,
// moves and control, and emit_*.cpp the rest.
class Emitter final : public EmitterBase<asmjit::Label> {
 public:
  Emitter(const Allocation& allocation, const Frame& frame, EmitOptions options);

  CodeLabel new_label() override;
  void bind(CodeLabel label) override;
  uint32_t offset_of(CodeLabel label) const override;
  void align_loop() override;
  void enter_frame() override;
  void move(const Move& move) override;
  void emit(const Instruction* instruction) override;
  void jump(CodeLabel target) override;
  void branch(const Instruction* branch, bool outcome, CodeLabel target) override;
  void dispatch(const Instruction* switch_instruction, std::span<const CodeLabel> targets) override;
  EmittedCode finish() override;

 private:
  using Label = asmjit::Label;
  using Operand = asmjit::Operand;
  using HelperArgument = std::variant<Operand, Reference>;
  using InstId = asmjit::InstId;

  static constexpr x86::Gpq scratch = x86::r11;
  static constexpr x86::Xmm float_scratch = x86::xmm15;

  // A load that was left for the next instruction to make, as its memory operand.
  struct FusedLoad {
    const Instruction* load;
    x86::Mem place;
  };

  using LiteralBits = std::array<uint64_t, 4>;

  struct Literal {
    Label label;
    LiteralBits bits;
    uint32_t size_in_bytes;
  };

  struct JumpTable {
    Label label;
    std::vector<CodeLabel> targets;
  };

  // The current instruction's operands and result.
  static x86::Gp sized(uint32_t number, ValueType type) {
    return is_32_bit(type) ? x86::Gp(x86::gpd(number)) : x86::Gp(x86::gpq(number));
  }
  static x86::Gp sized(const x86::Gp& whole, uint32_t size_in_bytes);
  x86::Gp gp(size_t index) const { return sized(assignment().operands[index], current_->operand(index)->type); }
  x86::Xmm xmm(size_t index) const { return x86::xmm(assignment().operands[index] - first_float_register); }
  x86::Gp result() const { return sized(assignment().result, current_->type); }
  x86::Xmm float_result() const { return x86::xmm(assignment().result - first_float_register); }
  static x86::Vec vector(Register number, uint32_t size_in_bytes) {
    const x86::Xmm lower = x86::xmm(number - first_float_register);
    return size_in_bytes > 16 ? x86::Vec(lower.ymm()) : x86::Vec(lower);
  }
  x86::Vec vector(size_t index) const {
    return vector(assignment().operands[index], size_of(current_->operand(index)->type));
  }
  x86::Vec vector_result() const { return vector(assignment().result, size_of(current_->type)); }
  // A register, an immediate, a float literal or a fused load. The instruction that uses it must come next.
  Operand operand(size_t index);

  // emitter.cpp
  void describe(const Instruction* value);
  x86::Mem literal(const LiteralBits& bits, uint32_t size_in_bytes);
  x86::Mem literal(uint64_t bits, uint32_t size_in_bytes) { return literal({bits, bits, bits, bits}, size_in_bytes); }
  x86::Mem memory_of(Storage location) const;
  // The instruction just emitted holds the reference, and then `trailing_bytes` more.
  void note(const Reference& reference, uint32_t trailing_bytes = 0);
  void load_reference(const x86::Gp& to, const Reference& reference);
  void materialize(Register to, const Instruction* value);
  void move_if_different(const x86::Gp& to, const x86::Gp& from);
  void move_if_different(const x86::Xmm& to, const x86::Xmm& from);
  void move_vector(const Move& move);
  // Other code may use the old SSE encodings, which are slow while the upper halves of the registers are in use.
  void clear_upper_halves();
  void leave_frame();
  void probe_stack(const x86::Gp& new_top);
  void emit_landing();
  void emit_stack_allocate();
  // Compares the first two operands, and returns the flags that mean `condition`. Float equality needs parity too.
  x86::CondCode compare(Condition condition);
  void jump_if(Condition condition, const Label& target);
  void expect_fault();

  // emit_arithmetic.cpp
  void emit_binary(InstId instruction, bool commutes);
  void emit_add();
  void emit_multiply();
  void emit_wide(InstId instruction, const x86::Gp& answer);
  void emit_checked();
  void emit_shift();
  void emit_bit_count();
  void emit_compare();
  void emit_select();
  void extend(const x86::Gp& to, const Operand& from, Scalar scalar);
  void emit_integer_operation();

  // emit_floats.cpp
  // An SSE instruction, or its AVX form if the processor has that.
  void sse(InstId instruction, const Operand& to, const Operand& from, const Operand& mode = {});
  void emit_float_binary(InstId for_single, InstId for_double, bool commutes);
  void emit_int_to_float();
  void emit_float_to_signed();
  void emit_float_to_unsigned();
  void emit_float_operation();

  // emit_vectors.cpp
  x86::Mem vector_literal(const Instruction* vector);
  bool next_can_load_floats() const;
  void emit_lane_binary();
  void emit_splat();
  void emit_lane_access();
  void emit_join_floats();
  void emit_lane_shift();
  void emit_widen_half();
  void emit_narrow_pair();
  void emit_sign_bits();
  void emit_multiply_add();
  void emit_vector_operation();

  // emit_hardware.cpp
  Operand any_result() const;
  void emit_for_each_immediate(InstId instruction, std::span<Operand> operands);
  void emit_in_place(InstId instruction, uint32_t source_size);
  void emit_gather(InstId instruction, uint32_t shift);
  // Makes the result 1 if the flags meet `code`, and otherwise 0.
  void yield_flag(x86::CondCode code);
  void emit_hardware();

  // emit_memory.cpp
  x86::Mem base_of(size_t index, int64_t offset, uint32_t size_in_bytes) const;
  x86::Mem accessed(uint32_t size_in_bytes) const;
  // May use the scratch register. An immediate operand must fit a byte.
  void emit_at_address(InstId instruction, const Reference& address, uint32_t size_in_bytes,
                       const Operand& immediate = {});
  // Whether the result serves only the next instruction, with no move in between.
  bool feeds_next() const;
  bool feeds_test_for_zero() const;
  bool next_can_load(const x86::Mem& place) const;
  bool is_fused(size_t index) const { return fused_.load == current_->operand(index); }
  x86::Mem take_fused_load();
  void emit_load();
  void store_reference(const x86::Mem& place, const Reference& reference);
  void emit_store();
  void jump_if_old(const x86::Mem& place, const Label& target);
  void mark_card(const x86::Mem& place);
  void emit_barrier(const x86::Mem& place, const x86::Gp& value);
  void copy_or_clear(const x86::Mem& to, const std::optional<x86::Mem>& from, uint32_t size_in_bytes);
  void emit_copy();
  void emit_atomic();
  void emit_thread_static();

  // emit_objects.cpp
  void compare_with_address(const x86::Mem& place, const Reference& address);
  void emit_new_object();
  void emit_new_vector();
  void look_up(const x86::Gp& entry, const Reference& key, const Label& missing);
  void search_table(const x86::Gp& entry, const std::function<void(const x86::Mem&)>& compare_key,
                    const Label& missing);
  void emit_try_cast();
  void emit_check_cast();
  void emit_check_unbox();
  void emit_check_store();
  void emit_find_target();

  // emit_calls.cpp
  void set_helper_argument(size_t index, const HelperArgument& argument);
  void call_helper(vm::Helper helper, std::initializer_list<HelperArgument> arguments);
  // A slow path that calls a helper and goes on at `done`, with the helper's answer as the result if there is one.
  Label defer_helper(vm::Helper helper, const Label& done, const HelperArgument& first = {},
                     const HelperArgument& second = {});
  Label defer_throw(vm::FailureKind kind);
  void emit_call();
  void emit_exit_call();
  void emit_runtime_call();
  void emit_conditional_helper();
  void emit_check();

  CodeBuffer buffer_;
  x86::Assembler& as_ = buffer_.assembler;
  std::optional<asmjit::StringLogger> logger_;
  std::vector<Literal> literals_;
  std::vector<JumpTable> jump_tables_;
  FusedLoad fused_{};
  std::optional<x86::CondCode> flag_for_branch_;  // The flags that stand for the next branch's first operand.
  bool has_tested_bits_ = false;                  // For the next instruction, an AnyBit.
  const bool has_avx_ = os::widest_vector_in_bytes() != 0;
};

}  // namespace hunch::jit::x64
