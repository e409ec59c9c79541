#include "jit/passes/extract_first_trips.h"

#include <algorithm>

#include "jit/ir/fold.h"
#include "jit/passes/control_flow.h"
#include "jit/passes/duplication.h"
#include "jit/passes/editing.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {

namespace {

class Extractor {
 public:
  Extractor(const Loop& loop, ControlFlow& flow)
      : loop_(loop), header_(loop.header), loops_(flow.loops()), dominators_(flow.dominators()) {}

  bool plan() { return find_fork() && find_first_way() && has_one_meeting(); }

  void apply(Graph& graph) const {
    std::vector<Block*> entries;
    std::ranges::copy_if(header_->predecessors, std::back_inserter(entries),
                         [&](const Block* from) { return !is_inside(from); });
    isolate_blocks(graph, top_);
    const BlockCopies copies(graph, top_);
    copies.return_to_original(header_);
    for (Block* from : entries) copies.enter(from, header_);
    keep_only_successor(copies.copy_of(top_.back()), first_way_);
    keep_only_successor(top_.back(), 1 - first_way_);
  }

 private:
  bool is_inside(const Block* block) const { return block && loops_.contains(loop_, block); }

  // Follows the loop from its header for as long as there is only one way to stay in it.
  bool find_fork() {
    const auto stays = [&](const Edge& edge) { return is_inside(edge.target); };
    for (Block* block = header_;;) {
      top_.push_back(block);
      if (is_inside(block->landing_pad()) || count_instructions(top_) > tuning::max_inverted_test_size) return false;
      if (std::ranges::count_if(block->successors, stays) != 1)
        return block->last->is(Opcode::Branch) && std::ranges::all_of(block->successors, stays);
      block = std::ranges::find_if(block->successors, stays)->target;
      if (block->predecessors.size() != 1) return false;
    }
  }

  bool find_first_way() {
    const Instruction* branch = top_.back()->last;
    const Instruction* phi = branch->operand(0);
    if (!phi->is(Opcode::Phi) || phi->block != header_ || !branch->operand(1)->is_integer()) return false;
    std::optional<bool> first_outcome;
    for (size_t i = 0; i < phi->operand_count; i++) {
      const std::optional<bool> outcome = decide(branch->condition, phi->operand(i), branch->operand(1));
      if (!outcome) return false;
      const bool implied = *outcome != is_inside(header_->predecessors[i]);
      if (first_outcome.value_or(implied) != implied) return false;
      first_outcome = implied;
    }
    first_way_ = first_outcome == true ? 0 : 1;
    return true;
  }

  // Otherwise what is left would be a cycle with several ways in.
  bool has_one_meeting() const {
    const Block* start = top_.back()->successor(first_way_);
    const bool is_own = start->predecessors.size() == 1;
    const Block* meeting = is_own ? nullptr : start;
    const auto is_first_only = [&](const Block* block) { return is_own && dominators_.dominates(start, block); };
    const auto may_lead_to = [&](const Block* block) {
      if (!is_inside(block) || is_first_only(block)) return true;
      if (!meeting) meeting = block;
      return meeting == block && !block->is_landing_pad();
    };
    for (const Block* block : loop_.blocks) {
      if (is_first_only(block) &&
          (!may_lead_to(block->landing_pad()) || !std::ranges::all_of(block->successors, may_lead_to, &Edge::target)))
        return false;
    }
    return meeting && runs_every_trip(meeting, loop_, dominators_);
  }

  const Loop& loop_;
  Block* header_;
  const Loops& loops_;
  const Dominators& dominators_;
  std::vector<Block*> top_;  // From the header to the branch.
  size_t first_way_ = 0;
};

}  // namespace

bool extract_first_trips(Graph& graph, ControlFlow& flow) {
  if (!flow.dominators().has_cycle()) return false;
  for (const Loop& loop : flow.loops()) {
    Extractor extractor(loop, flow);
    if (!loop.header->first->is(Opcode::Phi) || !extractor.plan()) continue;
    extractor.apply(graph);
    flow.note_change();
    return true;
  }
  return false;
}

}  // namespace hunch::jit
