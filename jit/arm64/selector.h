#pragma once

#include <optional>

#include "jit/arm64/assembler.h"
#include "jit/arm64/hardware_operation.h"
#include "jit/codegen/emitter.h"

namespace hunch::jit::arm64 {

// Picks arm64 instructions. The members are defined by family: selector.cpp has frames, moves and control, and
// select_*.cpp the rest. docs/arm64.md gives the reasons for the memory barriers.
class Selector final : public Emitter {
 public:
  Selector(Assembler& assembler, Arena& arena, const Allocation& allocation, const Frame& frame)
      : Emitter(assembler, arena, allocation, frame), assembler_(assembler) {}

  void enter_frame() override;
  void move(const Move& move) override;

 private:
  using Label = asmjit::Label;
  using Operand = asmjit::Operand;
  using InstId = asmjit::InstId;
  using CondCode = a64::CondCode;

  void select() override;
  void jump_if(Condition condition, CodeLabel target) override;
  void emit_switch(std::span<const CodeLabel> targets) override;
  Register destination() override;
  void leave_frame() override;
  void emit_data() override;

  // A base register and an offset of any size.
  struct Place {
    a64::Gp base;
    int64_t offset;
  };

  struct Bit {
    a64::Gp value;
    uint32_t number;
  };

  struct Literal {
    Label label;
    std::array<uint64_t, 2> words;
  };

  // A register's number among those of its class.
  static uint32_t field_of(Register number) { return number % first_float_register; }

  // The current instruction's operands and result.
  static a64::Vec vector(Register number, ValueType type) {
    if (is_vector(type)) return a64::v(number - first_float_register).q();
    return is_32_bit(type) ? a64::Vec(a64::s(number - first_float_register))
                           : a64::Vec(a64::d(number - first_float_register));
  }
  a64::Gp gp(size_t index) const {
    return general(assignment().operands[index], is_32_bit(current_->operand(index)->type));
  }
  a64::Vec vec(size_t index) const { return vector(assignment().operands[index], current_->operand(index)->type); }
  a64::Gp result() const { return general(assignment().result, is_32_bit(current_->type)); }
  a64::Vec float_result() const { return vector(assignment().result, current_->type); }
  // The operand's register, or the second scratch register holding it.
  a64::Gp in_register(size_t index);

  // selector.cpp
  Place in_frame(int64_t offset) const;
  // May use both scratch registers, and leaves the second free.
  a64::Mem reach(Place place, uint32_t size_in_bytes);
  void materialize(Register to, const Instruction* value);
  void move_if_different(const a64::Gp& to, const a64::Gp& from);
  void move_whole_vector(const Move& move);
  void transfer_saved_registers(bool saves);
  void probe_stack(bool has_saved_registers);
  void remember_stack_top();
  void emit_stack_allocate();
  CondCode compare(Condition condition);

  // select_arithmetic.cpp
  void emit_logical(InstId instruction);
  void emit_multiply_high();
  void emit_checked();
  void emit_shift();
  void emit_bit_count();
  void extend(const a64::Gp& to, const a64::Gp& from, Scalar scalar);
  void emit_integer_operation();
  InstId rounding_instruction() const;
  void emit_float_operation();

  // select_vectors.cpp
  // Uses the second scratch register.
  void load_vector(Register to, uint64_t lower, uint64_t upper);
  void move_vector(Register to, Register from);
  Register begin_in_place(size_t index);
  void emit_lane_insertion();
  void emit_lane_shift();
  void emit_widen_half();
  void emit_sign_bits();
  void emit_vector_operation();

  // select_hardware.cpp
  void emit_for_each_choice(const HardwareOperation& operation);
  void emit_hardware();

  // select_merged.cpp. Those that return false or nothing have emitted nothing.
  static bool tests_sign(Condition condition) {
    return condition == Condition::Less || condition == Condition::GreaterEqual;
  }
  const Assignment* next_without_moves() const;
  bool emit_pair();
  std::optional<a64::Mem> post_indexed();
  const Instruction* branch_on_result() const;
  bool emit_sum_for_branch(int64_t amount);
  bool leave_bit_to_branch(uint64_t mask);

  // select_memory.cpp
  Place base_place() const;
  a64::Gp compute_address(const a64::Gp& spare);
  a64::Mem accessed(uint32_t size_in_bytes);
  void emit_load();
  void emit_store();
  void copy_or_clear(const a64::Gp& to, const std::optional<a64::Gp>& from, uint32_t size_in_bytes);
  void emit_copy();
  void emit_atomic_loop(const a64::Gp& old, const a64::Gp& value);
  void emit_atomic();

  Assembler& assembler_;
  a64::Assembler& as_ = assembler_.encoder();
  std::optional<a64::Gp> stored_at_;  // Left by a Store for the write barrier that follows it.
  std::vector<Literal> literals_;

  // What an instruction leaves for the next.
  const Instruction* absorbed_ = nullptr;  // Its work has been done.
  bool has_sign_in_flags_ = false;
  std::optional<Bit> tested_bit_;
};

}  // namespace hunch::jit::arm64
