#pragma once

#include <optional>
#include <variant>

#include "jit/arm64/code_buffer.h"
#include "jit/codegen/emitter_base.h"
#include "vm/helpers/helpers.h"

namespace hunch::jit::arm64 {

// Emits arm64 for IR instructions whose registers are chosen. The members are defined by family: emitter.cpp has
// frames, moves and control, and emit_*.cpp the rest. docs/arm64.md gives the reasons for the barriers.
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
  using CondCode = a64::CondCode;

  // A base register and an offset of any size.
  struct Place {
    a64::Gp base;
    int64_t offset;
  };

  // The current instruction's operands and result.
  static a64::Gp general(uint32_t number, bool is_narrow) {
    return is_narrow ? a64::Gp(a64::w(number)) : a64::Gp(a64::x(number));
  }
  static a64::Vec vector(Register number, ValueType type) {
    if (is_vector(type)) return a64::v(number - first_float_register).q();
    return is_32_bit(type) ? a64::Vec(a64::s(number - first_float_register))
                           : a64::Vec(a64::d(number - first_float_register));
  }
  static a64::Gp like(const a64::Gp& chosen, const a64::Gp& model) { return general(chosen.id(), model.isGpW()); }
  a64::Gp gp(size_t index) const {
    return general(assignment().operands[index], is_32_bit(current_->operand(index)->type));
  }
  a64::Vec vec(size_t index) const { return vector(assignment().operands[index], current_->operand(index)->type); }
  a64::Gp result() const { return general(assignment().result, is_32_bit(current_->type)); }
  a64::Vec float_result() const { return vector(assignment().result, current_->type); }
  // The operand's register, or the second scratch register holding it.
  a64::Gp in_register(size_t index);

  // emitter.cpp
  void begin(const Instruction* instruction);
  void load_constant(const a64::Gp& to, int64_t value);
  void load_reference(const a64::Gp& to, const Reference& reference);
  // May use the second scratch register.
  void add_constant(const a64::Gp& to, const a64::Gp& from, int64_t amount);
  void compare_with_constant(const a64::Gp& left, int64_t right);
  void compare_with_reference(const a64::Gp& left, const Reference& right);
  Place in_frame(int64_t offset) const;
  // May use both scratch registers, and leaves the second free.
  a64::Mem reach(Place place, uint32_t size_in_bytes);
  void materialize(Register to, const Instruction* value);
  void move_if_different(const a64::Gp& to, const a64::Gp& from);
  void move_whole_vector(const Move& move);
  void transfer_saved_registers(bool saves);
  void lower_stack_to(const a64::Gp& new_top, bool has_saved_registers);
  void remember_stack_top();
  void leave_frame();
  void emit_landing();
  void emit_stack_allocate();
  CondCode compare(Condition condition);
  void jump_if(CondCode code, const Label& target);
  void jump_if_zero(const a64::Gp& value, bool is_zero, const Label& target);
  void jump_if(Condition condition, const Label& target);
  void expect_fault();

  // emit_arithmetic.cpp
  void emit_logical(InstId instruction);
  void emit_multiply_high();
  void emit_checked();
  void emit_shift();
  void emit_bit_count();
  void extend(const a64::Gp& to, const a64::Gp& from, Scalar scalar);
  void emit_integer_operation();
  InstId rounding_instruction() const;
  void emit_float_operation();

  // emit_vectors.cpp
  // Uses the second scratch register.
  void load_vector(Register to, uint64_t lower, uint64_t upper);
  void move_vector(Register to, Register from);
  Register begin_in_place(size_t index);
  void emit_lane_insertion();
  void emit_lane_shift();
  void emit_widen_half();
  void emit_sign_bits();
  void emit_vector_operation();

  // emit_memory.cpp
  Place base_place() const;
  a64::Gp compute_address(const a64::Gp& spare);
  a64::Mem accessed(uint32_t size_in_bytes);
  void emit_load();
  void emit_store();
  void jump_if_old(const a64::Gp& address, const Label& target);
  void mark_card();
  void emit_barrier(const a64::Gp& address, const a64::Gp& value);
  void copy_or_clear(const a64::Gp& to, const std::optional<a64::Gp>& from, uint32_t size_in_bytes);
  void emit_copy();
  void emit_atomic_loop(const a64::Gp& old, const a64::Gp& value);
  void emit_atomic();
  void emit_thread_static();

  // emit_objects.cpp
  void compare_class(const a64::Gp& object);
  void finish_allocation(const Label& slow);
  void emit_new_object();
  void emit_new_vector();
  void search_table(const a64::Gp& entry, const std::function<void()>& compare_key, const Label& missing);
  void look_up(const a64::Gp& type, const a64::Gp& entry, const Reference& key, const Label& missing);
  void emit_try_cast();
  void emit_check_cast();
  void emit_check_unbox();
  void emit_check_store();
  void emit_find_target();

  // emit_calls.cpp
  void set_helper_argument(size_t index, const HelperArgument& argument);
  void call_helper(vm::Helper helper);
  // A slow path that calls a helper and goes on at `done`, with the helper's answer as the result if there is one.
  Label defer_helper(vm::Helper helper, const Label& done, const HelperArgument& first = {},
                     const HelperArgument& second = {});
  Label defer_throw(vm::FailureKind kind);
  void emit_call();
  void emit_exit_call();
  void emit_runtime_call();
  void emit_conditional_helper();
  void emit_count();
  void emit_check();

  // A conditional branch reaches only a megabyte, so a method that may be longer hops over plain ones.
  const bool needs_far_branches_;
  CodeBuffer buffer_;
  a64::Assembler& as_ = buffer_.assembler;
  std::optional<asmjit::StringLogger> logger_;
};

}  // namespace hunch::jit::arm64
