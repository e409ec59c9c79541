#include <cmath>

#include "jit/ir/builder.h"
#include "jit/ir/fold_rules.h"

namespace hunch::jit {

using enum Opcode;
using enum Condition;

namespace {

bool is_equality(Condition condition) { return condition == Equal || condition == NotEqual; }

bool decide_floats(Condition condition, double left, double right) {
  if (std::isnan(left) || std::isnan(right)) return condition == NotEqual || condition >= Below;
  if (left == right) return decide(condition, Range{0, 0}, Range{0, 0}) == true;
  return decide(condition, Range{1, 1}, left < right ? Range{2, 2} : Range{0, 0}) == true;
}

// Whether `a` is a new object, and `b` is certainly some other.
bool are_distinct_objects(const Instruction* a, const Instruction* b) {
  const auto is_new = [](const Instruction* value) { return value->is(NewObject) || value->is(NewVector); };
  return is_new(a) && (is_new(b) || b->is_constant());
}

// What a comparison of two I64s tests, as an I32, if it was widened from one that way.
Instruction* unwidened(Graph& graph, Instruction* value, Flag signedness) {
  if (value->is(Widen) && (value->signedness() == signedness || range_of(value->operand(0)).least >= 0)) {
    return value->operand(0);
  }
  const Range narrow = signedness == Flag::Unsigned ? Range{0, UINT32_MAX} : range_of(ValueType::I32);
  return value->is_integer() && narrow.contains(range_of(value)) ? graph.i32(value->immediate) : nullptr;
}

// (long)a < (long)b => a < b. Sign extension keeps both orders; after zero extension every order is unsigned.
bool fold_widened_operands(Graph& graph, Instruction* instruction) {
  if (!instruction->operand(0)->is(Widen) && !instruction->operand(1)->is(Widen)) return false;
  for (const Flag signedness : {Flag::None, Flag::Unsigned}) {
    Instruction* left = unwidened(graph, instruction->operand(0), signedness);
    Instruction* right = unwidened(graph, instruction->operand(1), signedness);
    if (!left || !right) continue;
    Condition& condition = instruction->condition;
    if (signedness == Flag::Unsigned && condition >= Less && condition <= LessEqual) {
      condition = static_cast<Condition>(static_cast<int>(condition) + 4);
    }
    return fold_operands(instruction, left, right);
  }
  return false;
}

// Tests the comparison that `source` makes, or its opposite.
bool adopt_comparison(Instruction* instruction, const Instruction* source, bool is_negated) {
  instruction->condition = is_negated ? negate(source->condition, source->operand(0)->type) : source->condition;
  return fold_operands(instruction, source->operand(0), source->operand(1));
}

bool fold_against_constant(Instruction* instruction, Instruction* left, Instruction* right) {
  const Condition condition = instruction->condition;
  // x >u 0 => x != 0
  if (right->immediate == 0 && (condition == Above || condition == BelowEqual)) {
    instruction->condition = condition == Above ? NotEqual : Equal;
    return true;
  }
  // (a < b) != 0 => a < b, and likewise for any other choice between two constants.
  if (left->is(Compare) || (left->is(Select) && left->operand(2)->is_integer() && left->operand(3)->is_integer())) {
    const Range if_true = left->is(Compare) ? Range{1, 1} : range_of(left->operand(2));
    const Range if_false = left->is(Compare) ? Range{0, 0} : range_of(left->operand(3));
    const std::optional<bool> outcome = decide(condition, if_true, range_of(right));
    const std::optional<bool> otherwise = decide(condition, if_false, range_of(right));
    return outcome && otherwise && outcome != otherwise && adopt_comparison(instruction, left, !*outcome);
  }
  // a - b == 0 => a == b
  if (is_equality(condition) && right->immediate == 0 && (left->is(Sub) || left->is(Xor)) &&
      left->operand(0)->type == left->type && left->operand(1)->type == left->type) {
    return fold_operands(instruction, left->operand(0), left->operand(1));
  }
  return false;
}

bool fold_outcome(Graph& graph, Instruction* instruction, bool outcome) {
  switch (instruction->opcode) {
    case Compare: return fold_to(instruction, graph.i32(outcome ? 1 : 0));
    case Select: return fold_to(instruction, instruction->operand(outcome ? 2 : 3));
    case ThrowIf: return !outcome && fold_away(instruction);
    default: return false;
  }
}

bool fold_choice(Graph& graph, Instruction* select) {
  Instruction* if_true = select->operand(2);
  Instruction* if_false = select->operand(3);
  if (if_true == if_false) return fold_to(select, if_true);
  // a < b ? 1 : 0 => a < b
  const bool is_negated = if_true->is_integer(0);
  if (select->type != ValueType::I32 || !(is_negated ? if_false : if_true)->is_integer(1) ||
      !(is_negated ? if_true : if_false)->is_integer(0)) {
    return false;
  }
  const Condition condition = is_negated ? negate(select->condition, select->operand(0)->type) : select->condition;
  return fold_to(select, Builder(graph, select).compare(condition, select->operand(0), select->operand(1)));
}

}  // namespace

std::optional<bool> decide(Condition condition, const Instruction* left, const Instruction* right) {
  if (is_float(left->type)) {
    if (!left->is_constant() || !right->is_constant()) return std::nullopt;
    return decide_floats(condition, left->float_value(), right->float_value());
  }
  if (left == right) return decide(condition, Range{0, 0}, Range{0, 0});
  if (left->is_constant() && right->is_constant()) {
    // In another process two addresses may lie the other way round.
    if (left->is_symbolic() && right->is_symbolic() && !is_equality(condition)) return std::nullopt;
    return decide(condition, Range{left->immediate, left->immediate}, Range{right->immediate, right->immediate});
  }
  if (left->is_constant()) return decide(mirror(condition), right, left);
  if (right->is_integer(0) && is_never_null(left)) {
    if (is_equality(condition) || condition >= Below) return decide(condition, Range{1, 1}, Range{0, 0});
  }
  if (is_equality(condition) && are_distinct_objects(left, right)) return condition == NotEqual;
  return decide(condition, range_of(left), range_of(right));
}

bool fold_comparison(Graph& graph, Instruction* instruction) {
  Instruction* left = instruction->operand(0);
  Instruction* right = instruction->operand(1);
  if (const std::optional<bool> outcome = decide(instruction->condition, left, right)) {
    return fold_outcome(graph, instruction, *outcome);
  }
  if (instruction->is(Select) && fold_choice(graph, instruction)) return true;
  if (left->is_constant() && !right->is_constant()) {
    instruction->condition = mirror(instruction->condition);
    return fold_operands(instruction, right, left);
  }
  if (right->is_integer() && fold_against_constant(instruction, left, right)) return true;
  return fold_widened_operands(graph, instruction);
}

bool fold_bounds_check(Graph& graph, Instruction* instruction) {
  Instruction* index = instruction->operand(0);
  Instruction* length = instruction->operand(1);
  if (decide(Below, index, length) == true) return fold_away(instruction);
  // The division has ruled out a length of zero.
  if (index->is(Rem) && index->operand(1) == length &&
      (index->has(Flag::Unsigned) || (range_of(index->operand(0)).least >= 0 && range_of(length).least >= 0))) {
    return fold_away(instruction);
  }
  return fold_widened_operands(graph, instruction);
}

}  // namespace hunch::jit
