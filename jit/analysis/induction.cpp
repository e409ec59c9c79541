#include "jit/analysis/induction.h"

#include <algorithm>

#include "jit/policy/tuning.h"

namespace hunch::jit {

using enum Opcode;
using enum Condition;

namespace {

// With one product and this many levels of sums, nothing overflows 64 bits.
constexpr int max_sum_depth = 3;

// Longer steps and offsets could overflow the arithmetic on strips and on numbers of trips.
constexpr int64_t longest_step = 1024;

// `value` as a base and a constant distance from it.
std::pair<Instruction*, int64_t> split_offset(Instruction* value) {
  const int64_t offset = value->is(Address) && !value->index()               ? value->immediate
                         : value->is(Add) && value->operand(1)->is_integer() ? value->operand(1)->immediate
                                                                             : 0;
  return {offset != 0 ? value->operand(0) : value, offset};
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
  for (int searched = 0; from && searched < tuning::max_blocks_searched_for_limit; searched++) {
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

// Whether a counter that went astray would end the loop, by failing a bounds check or by running out of memory to read.
bool is_held_in_bounds(const Instruction* counter, const Loop& loop, const Dominators& dominators) {
  const auto holds = [&](const Instruction* use) {
    if (use->is(BoundsCheck)) return use->operand(0) == counter && !use->block->region;
    return (use->is(Load) || use->is(Store)) && counter->type != ValueType::I32 &&
           (use->operand(0) == counter || use->index() == counter);
  };
  for (const Block* block : loop.blocks) {
    for (const Instruction* use : *block) {
      if (holds(use) && runs_every_trip(block, loop, dominators)) return true;
    }
  }
  return false;
}

bool is_towards_limit(Condition condition, int64_t step) {
  switch (condition) {
    case Less:
    case LessEqual:
    case Below:
    case BelowEqual: return step > 0;
    case Equal: return false;
    case NotEqual: return true;
    default: return step < 0;
  }
}

// Whether no step can take the counter past the limit and round to where the test holds again.
bool cannot_wrap(const CountedLoop& counted) {
  const Condition condition = counted.stays.condition;
  const bool is_strict =
      condition != LessEqual && condition != GreaterEqual && condition != BelowEqual && condition != AboveEqual;
  const int64_t overshoot = std::abs(counted.counter.step) - (is_strict ? 1 : 0);
  if (overshoot == 0) return true;
  if (condition == NotEqual) return false;
  const Range limit = range_of(counted.limit());
  const Range all = range_of(counted.counter.phi->type);
  if (condition >= Below) return limit.least >= (counted.counter.step > 0 ? 0 : overshoot);
  return counted.counter.step > 0 ? limit.most <= all.most - overshoot : limit.least >= all.least + overshoot;
}

// More than 1 also if `value` is not linear in the counter.
int count_products(const Instruction* value, const CountedLoop& counted, const Loops& loops, int depth) {
  constexpr int not_linear = 2;
  const auto is_invariant = [&](const Instruction* part) { return is_defined_outside(part, *counted.loop, loops); };
  if (value == counted.counter.phi || is_invariant(value)) return 0;
  if ((value->is(Add) || value->is(Sub)) && depth < max_sum_depth) {
    return count_products(value->operand(0), counted, loops, depth + 1) +
           count_products(value->operand(1), counted, loops, depth + 1);
  }
  const bool is_shifted =
      value->is(ShiftLeft) && value->operand(0) == counted.counter.phi && is_invariant(value->operand(1));
  return is_shifted || factor_of(value, counted, loops) ? 1 : not_linear;
}

}  // namespace

std::optional<Induction> induction_of(Instruction* phi) {
  Induction induction{phi, nullptr, 0};
  bool has_one_start = true;
  for (Instruction* input : phi->operands()) {
    if (const auto [base, step] = split_offset(input); base != phi) {
      has_one_start = has_one_start && (!induction.start || induction.start == input);
      induction.start = input;
    } else if (step == 0 || (induction.step != 0 && induction.step != step)) {
      return std::nullopt;
    } else {
      induction.step = step;
    }
  }
  if (!induction.start || induction.step == 0) return std::nullopt;
  if (!has_one_start) induction.start = nullptr;
  return induction;
}

bool never_wraps(const Induction& induction, const Dominators& dominators) {
  const auto [phi, start, step] = induction;
  if (phi->type != ValueType::I32 || !start) return false;
  // A test after each step makes room for the next one, so the first must be safe by itself.
  const Range first = range_of(start);
  bool is_tested_after = range_of(ValueType::I32).contains({first.least + step, first.most + step});
  bool is_tested_before = true;
  for (size_t i = 0; i < phi->operand_count; i++) {
    if (phi->operand(i) == start) continue;
    is_tested_before = is_tested_before && is_limited(phi, i, phi, step, dominators);
    is_tested_after = is_tested_after && is_limited(phi, i, phi->operand(i), step, dominators);
  }
  return is_tested_before || is_tested_after;
}

std::optional<CountedLoop> as_counted(const Loop& loop, const Loops& loops) {
  const auto& ways_in = loop.header->predecessors;
  const auto is_latch = [&](const Block* block) { return loops.contains(loop, block); };
  if (std::count_if(ways_in.begin(), ways_in.end(), is_latch) != 1) return std::nullopt;
  Block* latch = *std::find_if(ways_in.begin(), ways_in.end(), is_latch);
  Block* entry = ways_in.size() == 2 ? ways_in[ways_in[0] == latch ? 1 : 0] : nullptr;
  const std::optional<Relation> test = relation_on_edge(latch, loop.header);
  if (!test) return std::nullopt;
  for (const Relation& stays : {*test, test->mirrored()}) {
    const auto [phi, offset] = split_offset(stays.left);
    if (!phi->is(Phi) || phi->block != loop.header || !is_defined_outside(stays.right, loop, loops)) continue;
    if (stays.left->type != phi->type || stays.right->type != phi->type) continue;
    if (const std::optional<Induction> counter = induction_of(phi))
      return CountedLoop{&loop, entry, latch, *counter, stays, offset};
  }
  return std::nullopt;
}

bool ends_at_limit(const CountedLoop& counted, const Loops& loops, const Dominators& dominators) {
  const Loop& loop = *counted.loop;
  const auto is_short = [](int64_t distance) { return distance >= -longest_step && distance <= longest_step; };
  const bool latch_leaves =
      !loops.contains(loop, counted.latch->successor(0)) || !loops.contains(loop, counted.latch->successor(1));
  return latch_leaves && is_short(counted.counter.step) && is_short(counted.offset) &&
         is_towards_limit(counted.stays.condition, counted.counter.step) &&
         (cannot_wrap(counted) || is_held_in_bounds(counted.counter.phi, loop, dominators));
}

bool ends_within(const CountedLoop& counted, int64_t trips) {
  const Range limit = range_of(counted.limit());
  const Block* header = counted.counter.phi->block;
  for (size_t i = 0; i < header->predecessors.size(); i++) {
    if (header->predecessors[i] == counted.latch) continue;
    const Range start = range_of(counted.counter.phi->operand(i));
    const auto [low, high] = counted.counter.step > 0 ? std::pair(start, limit) : std::pair(limit, start);
    // Among small numbers that are not negative, no sum wraps and signedness does not matter.
    if (low.least < 0 || high.least < 0 || low.most > INT32_MAX / 2 || high.most > INT32_MAX / 2) return false;
    if (high.most - low.least > trips * std::abs(counted.counter.step) || counted.offset != counted.counter.step)
      return false;
    const bool could_pass_limit = counted.stays.condition == NotEqual || counted.stays.condition >= Below;
    if (could_pass_limit && low.most >= high.least) return false;
  }
  return true;
}

Instruction* factor_of(const Instruction* value, const CountedLoop& counted, const Loops& loops) {
  for (size_t side = 0; value->is(Mul) && side < 2; side++) {
    Instruction* factor = value->operand(1 - side);
    if (value->operand(side) == counted.counter.phi && is_defined_outside(factor, *counted.loop, loops)) return factor;
  }
  return nullptr;
}

bool is_linear(const Instruction* value, const CountedLoop& counted, const Loops& loops) {
  return count_products(value, counted, loops, 0) <= 1;
}

}  // namespace hunch::jit
