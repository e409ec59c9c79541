#include "jit/passes/loop_strips.h"

#include <algorithm>

#include "jit/passes/editing.h"

namespace hunch::jit {

using enum Opcode;

namespace {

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
  StripMiner(Graph& graph, const CountedLoop& counted, int64_t trips)
      : graph_(graph),
        header_(counted.loop->header),
        counted_(counted),
        length_(trips * counted.counter.step),
        builder_(graph) {
    builder_.origin = counted.latch->last->origin;
    for (Instruction* phi = header_->first; phi->is(Phi); phi = phi->next) phis_.push_back(phi);
  }

  void run() {
    const Inputs first = gather_entries();
    add_outer_header(builder_.block()->weight);
    begin_first_strip(first);
    begin_next_strip();
    Instruction* branch = counted_.latch->last;
    branch->set_operand(branch->operand(0) == counted_.limit() ? 0 : 1, end_);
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
      for (size_t i = 0; entry != counted_.latch && i < entry->successors.size(); i++) {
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
    end_ = add_phi(graph_, outer_header_, counted_.counter.phi->type, builder_.origin);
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
    return inputs[std::ranges::find(phis_, counted_.counter.phi) - phis_.begin()];
  }

  Instruction* distance_from(Instruction* counter) {
    Instruction* low = as_integer(builder_, length_ > 0 ? counter : counted_.limit());
    Instruction* distance = builder_.binary(Sub, as_integer(builder_, length_ > 0 ? counted_.limit() : counter), low);
    // Only a test for inequality can begin at its limit and still go all the way round.
    if (counted_.stays.condition != Condition::NotEqual) return distance;
    return builder_.binary(Add, distance,
                           graph_.constant(distance->type, length_ > 0 ? -counted_.offset : counted_.offset));
  }

  Instruction* strip_length(const Instruction* distance) { return graph_.constant(distance->type, std::abs(length_)); }

  // The end is measured back from the limit. A sum with the counter would fold with the counter's own step, and keep
  // its old value in a second register all through the loop.
  void begin_strip(const Inputs& inputs) {
    const auto [condition, tested, limit] = counted_.stays;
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
      pass(inputs, counted_.limit());
      builder_.move_to(is_far);
    }
    begin_strip(inputs);
  }

  void begin_next_strip() {
    Block* latch = counted_.latch;
    Block* decide = split_edge(graph_, latch, latch->successor(0) == header_ ? 1 : 0);
    decide->weight = outer_header_->weight;
    Block* pause = add_block(0);
    graph_.add_edge(decide, pause, 0);
    Instruction* branch = decide->last;
    branch->opcode = Branch;
    branch->condition = negate(counted_.stays.condition, counted_.counter.phi->type);
    graph_.append_operand(branch, counted_.stays.left);
    graph_.append_operand(branch, counted_.limit());

    builder_.move_to(pause);
    builder_.emit(Poll, ValueType::Void);
    Inputs next;
    for (const Instruction* phi : phis_) next.push_back(phi->operand(header_->index_of_predecessor(latch)));
    begin_strip(next);
  }

  Graph& graph_;
  Block* const header_;
  const CountedLoop& counted_;
  const int64_t length_;  // How far the counter moves in a strip.
  Builder builder_;
  Inputs phis_;
  Block* outer_header_ = nullptr;
  Inputs outer_phis_;
  Instruction* end_ = nullptr;  // Of the current strip.
};

}  // namespace

void mine_strips(Graph& graph, const CountedLoop& counted, int64_t trips) { StripMiner(graph, counted, trips).run(); }

}  // namespace hunch::jit
