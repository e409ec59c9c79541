#include "jit/analysis/facts.h"

namespace hunch::jit {

using enum Opcode;
using enum Condition;

namespace {

// How far up the dominator tree to look for the test that keeps an induction variable from wrapping.
constexpr int max_blocks_searched = 100;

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

// Whether `step` can be added without wrapping to a value that stands in this relation to one in `limit`.
bool leaves_room(Condition condition, Range limit, int64_t step) {
  if (step < 0) {
    return (condition == Greater || condition == GreaterEqual) &&
           limit.least + (condition == Greater ? 1 : 0) + step >= INT32_MIN;
  }
  const bool is_strict = condition == Less || (condition == Below && limit.least >= 0);
  return (is_strict || condition == LessEqual) && limit.most - (is_strict ? 1 : 0) + step <= INT32_MAX;
}

// Whether the way from the phi's block to its `index`th edge tests `value`, and so leaves room for a step.
bool is_limited(const Instruction* phi, size_t index, const Instruction* value, int64_t step,
                const Dominators& dominators) {
  const Block* to = phi->block;
  const Block* from = to->predecessors[index];
  for (int searched = 0; from && searched < max_blocks_searched; searched++) {
    if (std::optional<Relation> test = relation_on_edge(from, to);
        test && (searched == 0 || to->predecessors.size() == 1)) {
      if (test->right == value) test = test->mirrored();
      if (test->left == value && leaves_room(test->condition, range_of(test->right), step)) return true;
    }
    if (from == phi->block) break;
    to = from;
    from = dominators.parent(from);
  }
  return false;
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

std::optional<Induction> induction_of(Instruction* phi, const Dominators& dominators) {
  if (phi->type != ValueType::I32) return std::nullopt;
  Instruction* start = nullptr;
  int64_t step = 0;
  bool is_tested_before = true;
  bool is_tested_after = true;
  for (size_t i = 0; i < phi->operand_count; i++) {
    Instruction* input = phi->operand(i);
    if (input->is(Add) && input->operand(0) == phi && input->operand(1)->is_integer()) {
      if (step != 0 && step != input->operand(1)->immediate) return std::nullopt;
      step = input->operand(1)->immediate;
      is_tested_before = is_tested_before && is_limited(phi, i, phi, step, dominators);
      is_tested_after = is_tested_after && is_limited(phi, i, input, step, dominators);
    } else {
      if (input == phi || (start && start != input)) return std::nullopt;
      start = input;
    }
  }
  if (!start || step == 0) return std::nullopt;
  // A test after each step makes room for the next one, so the first must be safe by itself.
  const Range first = range_of(start);
  is_tested_after = is_tested_after && range_of(ValueType::I32).contains({first.least + step, first.most + step});
  if (!is_tested_before && !is_tested_after) return std::nullopt;
  return Induction{start, step > 0};
}

}  // namespace hunch::jit
