#include "jit/exits/choose_exits.h"

#include <algorithm>

#include "jit/analysis/escapes.h"
#include "jit/analysis/loops.h"
#include "jit/passes/editing.h"
#include "jit/passes/loop_copying.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {

using enum Opcode;

namespace {

bool depends_on_its_frame(const Block* block) {
  if (block->region && block->region->kind == vm::ClauseKind::Filter) return true;
  for (const Instruction* instruction : *block) {
    if (instruction->is(Call) && instruction->call->frames_left != 0) return true;
  }
  return false;
}

bool is_promotable(const Instruction* address) {
  return address->is(SlotAddress) && !address->slot->is_exposed && !address->slot->is_crowded_out &&
         !address->slot->layout->pieces.empty();
}

float weight_of_uses(const TrackedObject& object) {
  float weight = 0;
  for (const ObjectUse& use : object.uses) weight += use.kind <= UseKind::Question ? use.user->block->weight : 0;
  return weight;
}

class ExitChooser {
 public:
  ExitChooser(const Graph& graph, ExitPolicy policy)
      : graph_(graph),
        policy_(policy),
        dominators_(graph),
        loops_(graph, dominators_),
        is_usual_(graph.block_id_limit()),
        is_traced_back_(graph.block_id_limit()) {}

  std::vector<ExitChoice> run() {
    find_usual_blocks();
    if (policy_ == ExitPolicy::All) {
      for (Block* block : dominators_.order()) {
        for (const Edge& edge : block->successors) choose(block, edge.target, {.reason = ExitReason::Stress});
      }
    } else {
      choose_for_escapes();
      choose_for_loops();
    }
    std::ranges::sort(choices_, std::greater<>(), [](const ExitChoice& choice) { return choice.from->weight; });
    choices_.resize(std::min(choices_.size(), tuning::max_side_exits));
    return std::move(choices_);
  }

 private:
  bool has_been_left(const Loop& loop) const {
    return std::ranges::any_of(loop.blocks, [&](const Block* block) {
      return std::ranges::any_of(block->successors, [&](const Edge& edge) {
        return !edge.unseen_count && edge.probability > 0 && !loops_.contains(loop, edge.target);
      });
    });
  }

  // An edge to a throw has no probability, and needs no exit. A loop that has not ended yet surely will.
  bool is_unseen(const Block* from, const Edge& edge) const {
    if (!edge.unseen_count || edge.probability == 0) return false;
    if (policy_ == ExitPolicy::All) return edge.probability < 0.5F;
    return edge.probability <=
               (policy_ == ExitPolicy::Proven ? tuning::max_unseen_probability : tuning::max_unproven_probability) &&
           (!loops_.is_exit(from, edge.target) || has_been_left(*loops_.loop_of(from)));
  }

  bool is_usual(const Block* from, const Edge& edge) const {
    return is_usual_[from->id] && edge.probability > 0 && !is_unseen(from, edge);
  }

  bool is_usual(const Block* from, const Block* to) const {
    return std::ranges::any_of(from->successors,
                               [&](const Edge& edge) { return edge.target == to && is_usual(from, edge); });
  }

  void find_usual_blocks() {
    std::vector<const Block*> pending = {dominators_.order().front()};
    is_usual_[pending[0]->id] = true;
    while (!pending.empty()) {
      const Block* block = pending.back();
      pending.pop_back();
      for (const Edge& edge : block->successors) {
        if (is_usual(block, edge) && !std::exchange(is_usual_[edge.target->id], true)) pending.push_back(edge.target);
      }
    }
  }

  void choose(Block* from, const Block* to, ExitChoice choice) {
    if (!is_usual_[from->id]) return;
    choice.from = from;
    for (size_t index = 0; index < from->successors.size(); index++) {
      choice.successor_index = index;
      const auto is_same = [&](const ExitChoice& other) {
        return other.from == from && other.successor_index == index;
      };
      if (from->successor(index) == to && is_unseen(from, from->successors[index]) &&
          std::ranges::none_of(choices_, is_same))
        choices_.push_back(choice);
    }
  }

  // Chooses the unseen edges that lead to the edge given.
  void choose_ways_to(Block* from, Block* to, const ExitChoice& choice) {
    for (std::vector<std::pair<Block*, Block*>> pending = {{from, to}}; !pending.empty();) {
      const auto [source, target] = pending.back();
      pending.pop_back();
      choose(source, target, choice);
      if (is_usual_[source->id] || std::exchange(is_traced_back_[source->id], true)) continue;
      for (Block* predecessor : source->predecessors) pending.emplace_back(predecessor, source);
    }
  }

  // The hot allocations and the variables that the usual paths read.
  std::vector<Instruction*> find_origins() const {
    std::vector<Instruction*> origins;
    std::vector<uint8_t> is_listed(graph_.slot_id_limit());
    for (const Block* block : dominators_.order()) {
      if (!is_usual_[block->id]) continue;
      for (Instruction* value : *block) {
        if (block->weight >= tuning::min_exit_allocation_weight && is_replaceable(value)) origins.push_back(value);
        Instruction* read = value->is(Load) ? value->operand(0) : nullptr;
        if (read && is_promotable(read) && !std::exchange(is_listed[read->slot->id], true)) origins.push_back(read);
      }
    }
    return origins;
  }

  void choose_for_escapes() {
    const auto has_block = [&](const Block* block) { return is_usual_[block->id] != 0; };
    const auto has_edge = [&](const Block* from, const Block* to) { return is_usual(from, to); };
    for (const TrackedObject& object :
         track_objects(graph_, find_origins(), {dominators_.order(), has_block, has_edge})) {
      const bool is_slot = object.origin->is(SlotAddress);
      if (object.escapes || (is_slot && weight_of_uses(object) < tuning::min_exit_variable_weight)) continue;
      const ExitChoice choice{.reason = is_slot ? ExitReason::Variable : ExitReason::Allocation,
                              .allocated = is_slot ? nullptr : object.origin->class_type};
      for (const auto& [from, to] : object.spoiling_edges) choose_ways_to(from, to, choice);
    }
  }

  // `split_loops` does as well for the loops that it can copy, and stakes nothing.
  void choose_for_loops() {
    const std::vector<const Loop*> split = loops_worth_copying(loops_);
    const auto has_usual_call = [&](const Block* block) { return is_usual_[block->id] && has_managed_call(block); };
    for (const Loop& loop : loops_) {
      if (loop.header->weight < tuning::min_exit_loop_weight || std::ranges::count(split, &loop) != 0 ||
          std::ranges::any_of(loop.blocks, has_usual_call))
        continue;
      for (Block* block : loop.blocks) {
        if (std::ranges::count(split, loops_.loop_of(block)) != 0 || !has_managed_call(block)) continue;
        for (Block* predecessor : block->predecessors) choose_ways_to(predecessor, block, {.reason = ExitReason::Loop});
      }
    }
  }

  const Graph& graph_;
  const ExitPolicy policy_;
  const Dominators dominators_;
  const Loops loops_;
  std::vector<uint8_t> is_usual_;
  std::vector<uint8_t> is_traced_back_;
  std::vector<ExitChoice> choices_;
};

}  // namespace

bool can_have_exits(const Graph& graph) { return std::ranges::none_of(graph.blocks, depends_on_its_frame); }

std::vector<ExitChoice> choose_exits(const Graph& graph, ExitPolicy policy) {
  const auto has_unseen_edge = [](const Block* block) {
    return std::ranges::any_of(block->successors, [](const Edge& edge) { return edge.unseen_count != nullptr; });
  };
  if (policy == ExitPolicy::None || std::ranges::none_of(graph.blocks, has_unseen_edge) || !can_have_exits(graph))
    return {};
  return ExitChooser(graph, policy).run();
}

}  // namespace hunch::jit
