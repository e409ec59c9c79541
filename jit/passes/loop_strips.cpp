#include "jit/passes/loop_strips.h"

#include <algorithm>

#include "jit/analysis/counted_loop.h"
#include "jit/passes/editing.h"

namespace hunch::jit {

using enum Opcode;

namespace {

constexpr int64_t longest_step = 1024;

// `value` as a base and a short constant distance from it.
std::pair<Instruction*, int64_t> split_offset(Instruction* value) {
  const int64_t offset = value->is(Address) && !value->index()               ? value->immediate
                         : value->is(Add) && value->operand(1)->is_integer() ? value->operand(1)->immediate
                                                                             : 0;
  const bool is_short = offset != 0 && offset >= -longest_step && offset <= longest_step;
  return is_short ? std::pair(value->operand(0), offset) : std::pair(value, int64_t{0});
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
  using enum Condition;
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
bool cannot_wrap(const LatchTest& test) {
  using enum Condition;
  const Condition condition = test.stays.condition;
  const bool is_strict =
      condition != LessEqual && condition != GreaterEqual && condition != BelowEqual && condition != AboveEqual;
  const int64_t overshoot = std::abs(test.step) - (is_strict ? 1 : 0);
  if (overshoot == 0) return true;
  if (condition == NotEqual) return false;
  const Range limit = range_of(test.stays.right);
  const Range all = range_of(test.counter->type);
  if (condition >= Below) return limit.least >= (test.step > 0 ? 0 : overshoot);
  return test.step > 0 ? limit.most <= all.most - overshoot : limit.least >= all.least + overshoot;
}

// `value + sign * distance`
Instruction* shift(Builder& builder, Instruction* value, int sign, Instruction* distance) {
  if (value->type != ValueType::Byref) return builder.binary(sign > 0 ? Add : Sub, value, distance);
  return builder.element_address(value, sign > 0 ? distance : builder.emit(Neg, ValueType::I64, {distance}), 1, 0);
}

Instruction* as_integer(Builder& builder, Instruction* value) {
  return is_traced(value->type) ? builder.emit(Retype, ValueType::I64, {value}) : value;
}

Instruction* add_phi(Graph& graph, Block* block, ValueType type, Origin origin) {
  Instruction* phi = graph.make(Phi, type);
  phi->origin = origin;
  block->insert(phi, nullptr);
  return phi;
}

// One value for each phi of the loop's header.
using Inputs = std::vector<Instruction*>;

class StripMiner {
 public:
  StripMiner(Graph& graph, const Loop& loop, const LatchTest& test, int64_t trips)
      : graph_(graph), header_(loop.header), test_(test), length_(trips * test.step), builder_(graph) {
    builder_.origin = test.latch->last->origin;
    for (Instruction* phi = header_->first; phi->is(Phi); phi = phi->next) phis_.push_back(phi);
  }

  void run() {
    const Inputs first = gather_entries();
    add_outer_header(builder_.block()->weight);
    begin_first_strip(first);
    begin_next_strip();
    Instruction* branch = test_.latch->last;
    branch->set_operand(branch->operand(0) == test_.stays.right ? 0 : 1, end_);
  }

 private:
  Block* add_block(float weight) {
    Block* block = graph_.add_block(nullptr);
    block->weight = weight;
    return block;
  }

  Inputs add_phis(Block* block) {
    Inputs added;
    for (const Instruction* phi : phis_) added.push_back(add_phi(graph_, block, phi->type, phi->origin));
    return added;
  }

  // Leads every way into the loop to one new block, and goes there.
  Inputs gather_entries() {
    Block* gate = add_block(0);
    Inputs inputs = add_phis(gate);
    for (Block* entry : std::vector(header_->predecessors.begin(), header_->predecessors.end())) {
      for (size_t i = 0; entry != test_.latch && i < entry->successors.size(); i++) {
        if (entry->successor(i) != header_) continue;
        gate->weight += entry->weight * entry->successors[i].probability;
        redirect_edge(graph_, entry, i, gate);
      }
    }
    for (Instruction*& input : inputs) {
      if (input->operand_count == 1) remove(std::exchange(input, input->operand(0)));
    }
    builder_.move_to(gate);
    return inputs;
  }

  void add_outer_header(float weight) {
    outer_header_ = add_block(weight);
    outer_phis_ = add_phis(outer_header_);
    end_ = add_phi(graph_, outer_header_, test_.counter->type, builder_.origin);
    Builder builder = builder_;
    builder.move_to(outer_header_);
    builder.jump(header_);
    for (size_t i = 0; i < phis_.size(); i++) graph_.append_operand(phis_[i], outer_phis_[i]);
  }

  // For the edge that was last added to the outer header.
  void pass(const Inputs& inputs, Instruction* end) {
    for (size_t i = 0; i < inputs.size(); i++) graph_.append_operand(outer_phis_[i], inputs[i]);
    graph_.append_operand(end_, end);
  }

  Instruction* counter_in(const Inputs& inputs) const {
    return inputs[std::ranges::find(phis_, test_.counter) - phis_.begin()];
  }

  Instruction* distance_from(Instruction* counter) {
    Instruction* low = as_integer(builder_, length_ > 0 ? counter : test_.stays.right);
    Instruction* distance = builder_.binary(Sub, as_integer(builder_, length_ > 0 ? test_.stays.right : counter), low);
    // Only a test for inequality can begin at its limit and still go all the way round.
    if (test_.stays.condition != Condition::NotEqual) return distance;
    return builder_.binary(Add, distance, graph_.constant(distance->type, length_ > 0 ? -test_.offset : test_.offset));
  }

  Instruction* strip_length(const Instruction* distance) { return graph_.constant(distance->type, std::abs(length_)); }

  // The end is measured back from the limit. A sum with the counter would fold with the counter's own step, and keep
  // its old value in a second register all through the loop.
  void begin_strip(const Inputs& inputs) {
    const auto [condition, tested, limit] = test_.stays;
    Instruction* distance = distance_from(counter_in(inputs));
    Instruction* rest = builder_.binary(Sub, distance, strip_length(distance));
    Instruction* near = shift(builder_, limit, length_ > 0 ? -1 : 1, rest);
    // A counter that starts beyond its limit seems far from it too.
    if (condition != Condition::NotEqual) near = builder_.select(condition, counter_in(inputs), limit, near, limit);
    Instruction* end = builder_.select(Condition::Above, distance, strip_length(distance), near, limit);
    builder_.jump(outer_header_);
    pass(inputs, end);
  }

  // Most runs fit one strip, and pay one compare here.
  void begin_first_strip(const Inputs& inputs) {
    Instruction* distance = distance_from(counter_in(inputs));
    if (!distance->is_constant()) {
      Block* is_far = add_block(0);
      builder_.branch(Condition::Above, distance, strip_length(distance), is_far, outer_header_, 0);
      pass(inputs, test_.stays.right);
      builder_.move_to(is_far);
    }
    begin_strip(inputs);
  }

  void begin_next_strip() {
    Block* latch = test_.latch;
    Block* decide = split_edge(graph_, latch, latch->successor(0) == header_ ? 1 : 0);
    decide->weight = outer_header_->weight;
    Block* pause = add_block(0);
    graph_.add_edge(decide, pause, 0);
    Instruction* branch = decide->last;
    branch->opcode = Branch;
    branch->condition = negate(test_.stays.condition, test_.counter->type);
    graph_.append_operand(branch, test_.stays.left);
    graph_.append_operand(branch, test_.stays.right);

    builder_.move_to(pause);
    builder_.emit(Poll, ValueType::Void);
    Inputs next;
    for (const Instruction* phi : phis_) next.push_back(phi->operand(header_->index_of_predecessor(latch)));
    begin_strip(next);
  }

  Graph& graph_;
  Block* const header_;
  const LatchTest& test_;
  const int64_t length_;  // How far the counter moves in a strip.
  Builder builder_;
  Inputs phis_;
  Block* outer_header_ = nullptr;
  Inputs outer_phis_;
  Instruction* end_ = nullptr;  // Of the current strip.
};

}  // namespace

std::optional<LatchTest> find_latch_test(const Loop& loop, const Loops& loops, const Dominators& dominators) {
  const auto& ways_in = loop.header->predecessors;
  const auto is_latch = [&](const Block* block) { return loops.contains(loop, block); };
  if (std::count_if(ways_in.begin(), ways_in.end(), is_latch) != 1) return std::nullopt;
  Block* latch = *std::find_if(ways_in.begin(), ways_in.end(), is_latch);
  const std::optional<Relation> relation = relation_on_edge(latch, loop.header);
  if (!relation || (is_latch(latch->successor(0)) && is_latch(latch->successor(1)))) return std::nullopt;

  for (const Relation& stays : {*relation, relation->mirrored()}) {
    const auto [counter, offset] = split_offset(stays.left);
    if (!counter->is(Phi) || counter->block != loop.header || !is_defined_outside(stays.right, loop, loops)) continue;
    const auto [stepped, step] = split_offset(counter->operand(loop.header->index_of_predecessor(latch)));
    if (stepped != counter || step == 0 || !is_towards_limit(stays.condition, step)) continue;
    if (stays.left->type != counter->type || stays.right->type != counter->type) continue;
    const LatchTest test{latch, stays, counter, offset, step};
    if (cannot_wrap(test) || is_held_in_bounds(counter, loop, dominators)) return test;
  }
  return std::nullopt;
}

bool ends_within(const LatchTest& test, int64_t trips) {
  const Range limit = range_of(test.stays.right);
  const Block* header = test.counter->block;
  for (size_t i = 0; i < header->predecessors.size(); i++) {
    if (header->predecessors[i] == test.latch) continue;
    const Range start = range_of(test.counter->operand(i));
    const auto [low, high] = test.step > 0 ? std::pair(start, limit) : std::pair(limit, start);
    // Among small numbers that are not negative, no sum wraps and signedness does not matter.
    if (low.least < 0 || high.least < 0 || low.most > INT32_MAX / 2 || high.most > INT32_MAX / 2) return false;
    if (high.most - low.least > trips * std::abs(test.step) || test.offset != test.step) return false;
    const bool could_pass_limit =
        test.stays.condition == Condition::NotEqual || test.stays.condition >= Condition::Below;
    if (could_pass_limit && low.most >= high.least) return false;
  }
  return true;
}

void mine_strips(Graph& graph, const Loop& loop, const LatchTest& test, int64_t trips) {
  StripMiner(graph, loop, test, trips).run();
}

}  // namespace hunch::jit
