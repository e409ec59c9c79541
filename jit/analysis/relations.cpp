#include "jit/analysis/facts.h"

namespace hunch::jit {

using enum Opcode;
using enum Condition;

namespace {

// Two integers stand in one of five ways, since their signed and unsigned orders may disagree.
constexpr uint8_t same = 1;
constexpr uint8_t less_below = 2;
constexpr uint8_t less_above = 4;
constexpr uint8_t greater_below = 8;
constexpr uint8_t greater_above = 16;

uint8_t ways_of(Condition condition) {
  constexpr uint8_t ways[] = {same, less_below | less_above, greater_below | greater_above, less_below | greater_below,
                              less_above | greater_above};
  const int index = static_cast<int>(condition);
  return index % 2 == 0 ? ways[index / 2] : static_cast<uint8_t>(~ways[index / 2] & 31);
}

}  // namespace

std::optional<bool> Relation::answer(const Relation& question) const {
  const Relation asked = question.left == left ? question : question.mirrored();
  if (asked.left != left) return std::nullopt;
  if (asked.right != right) {
    if (condition != Equal || !right->is_constant()) return std::nullopt;
    return decide(asked.condition, right, asked.right);
  }
  if ((ways_of(condition) & ~ways_of(asked.condition)) == 0) return true;
  if ((ways_of(condition) & ways_of(asked.condition)) == 0) return false;
  return std::nullopt;
}

std::optional<Relation> relation_on_edge(const Block* from, const Block* to) {
  const Instruction* branch = from->last;
  if (!branch->is(Branch) || is_float(branch->operand(0)->type)) return std::nullopt;
  if ((from->successor(0) == to) == (from->successor(1) == to)) return std::nullopt;
  const Condition condition = from->successor(0) == to ? branch->condition : negate(branch->condition, ValueType::I64);
  return Relation{condition, branch->operand(0), branch->operand(1)};
}

std::optional<Relation> relation_after(Graph& graph, const Instruction* check) {
  switch (check->opcode) {
    case NullCheck: return Relation{NotEqual, check->operand(0), graph.zero(check->operand(0)->type)};
    case BoundsCheck: return Relation{Below, check->operand(0), check->operand(1)};
    case ThrowIf:
      if (is_float(check->operand(0)->type)) return std::nullopt;
      return Relation{negate(check->condition, ValueType::I64), check->operand(0), check->operand(1)};
    default: return std::nullopt;
  }
}

}  // namespace hunch::jit
