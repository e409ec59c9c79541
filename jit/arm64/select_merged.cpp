// Machine instructions that stand for an IR instruction and the next one.
#include "jit/arm64/pairs.h"
#include "jit/arm64/selector.h"

namespace hunch::jit::arm64 {

using a64::Inst;

const Assignment* Selector::next_without_moves() const {
  const Assignment& next = allocation_.assignments[current_->next->id];
  return next.moves.empty() ? &next : nullptr;
}

// ldr a, [x, 8]; ldr b, [x, 16]  =>  ldp a, b, [x, 8]
bool Selector::emit_pair() {
  const Instruction* second = current_->next;
  const Assignment* next = are_pair(current_, second) ? next_without_moves() : nullptr;
  if (!next) return false;
  const bool loads = current_->is(Opcode::Load);
  std::array numbers = {loads ? assignment().result : assignment().operands[1],
                        loads ? next->result : next->operands[1]};
  const ValueType type = value_type_of(current_->scalar);
  const bool has_floats = uses_float_register(type);
  if (loads ? numbers[0] == numbers[1] : has_floats && (numbers[0] == no_register || numbers[1] == no_register))
    return false;
  if (second->immediate < current_->immediate) std::swap(numbers[0], numbers[1]);
  const auto operand = [&](Register number) {
    if (has_floats) return Operand(vector(number, type));
    return Operand(general(number == no_register ? a64::xzr.id() : number, is_32_bit(type)));
  };
  expect_fault(current_);
  as_.emit(has_floats ? (loads ? Inst::kIdLdp_v : Inst::kIdStp_v) : (loads ? Inst::kIdLdp : Inst::kIdStp),
           operand(numbers[0]), operand(numbers[1]),
           a64::ptr(gp(0), static_cast<int32_t>(std::min(current_->immediate, second->immediate))));
  absorbed_ = second;
  return true;
}

// ldr a, [x]; add x, x, 8  =>  ldr a, [x], 8
std::optional<a64::Mem> Selector::post_indexed() {
  const Instruction* step = current_->next;
  // asmjit would give these a register of the wrong width.
  if (current_->is(Opcode::Load) && (current_->scalar == Scalar::I8 || current_->scalar == Scalar::I16))
    return std::nullopt;
  if (!step->is(Opcode::Address) || step->operand(0) != current_->operand(0) || step->index() || current_->index() ||
      current_->immediate != 0 || is_encoded(0) || step->immediate < -256 || step->immediate > 255)
    return std::nullopt;
  const Assignment* next = next_without_moves();
  const Register base = assignment().operands[0];
  const Register value = current_->is(Opcode::Load) ? assignment().result : assignment().operands[1];
  if (!next || next->result != base || value == base || current_->has(Flag::Barrier)) return std::nullopt;
  absorbed_ = step;
  return a64::ptr_post(gp(0), static_cast<int32_t>(step->immediate));
}

// The next instruction, if it is a branch that compares this one's result with zero.
const Instruction* Selector::branch_on_result() const {
  const Instruction* branch = current_->next;
  const bool tests_it =
      branch->is(Opcode::Branch) && branch->operand(0) == current_ && branch->operand(1)->is_integer(0);
  return tests_it && next_without_moves() ? branch : nullptr;
}

// sub a, a, 1; cmp a, 0; b.ge  =>  subs a, a, 1; b.pl
bool Selector::emit_sum_for_branch(int64_t amount) {
  const Instruction* branch = branch_on_result();
  if (!branch || !tests_sign(branch->condition) || !fits_add_immediate(amount)) return false;
  as_.emit(amount < 0 ? Inst::kIdSubs : Inst::kIdAdds, result(), gp(0), asmjit::Imm(std::abs(amount)));
  has_sign_in_flags_ = true;
  return true;
}

// and a, b, 4; cbz a  =>  tbz b, 2
bool Selector::leave_bit_to_branch(uint64_t mask) {
  const Instruction* branch = branch_on_result();
  if (!branch || branch->condition > Condition::NotEqual || !assignment().is_used_once || !std::has_single_bit(mask) ||
      !assembler_.is_short())
    return false;
  tested_bit_ = {gp(0), static_cast<uint32_t>(std::countr_zero(mask))};
  return true;
}

void Selector::jump_if(Condition condition, CodeLabel target) {
  if (!current_->operand(1)->is_integer(0)) return assembler_.jump_if(compare(condition), target);
  if (std::exchange(has_sign_in_flags_, false))
    return assembler_.jump_if(condition == Condition::Less ? CondCode::kMI : CondCode::kPL, target);
  if (const std::optional<Bit> bit = std::exchange(tested_bit_, std::nullopt))
    return assembler_.jump_on_bit(bit->value, bit->number, condition == Condition::NotEqual, target);
  if (condition <= Condition::NotEqual) return assembler_.jump_if_zero(gp(0), condition == Condition::Equal, target);
  if (!tests_sign(condition) || !assembler_.is_short()) return assembler_.jump_if(compare(condition), target);
  assembler_.jump_on_bit(gp(0), 8 * gp(0).size() - 1, condition == Condition::Less, target);
}

}  // namespace hunch::jit::arm64
