#include "jit/exits/choose_exits.h"

#include <algorithm>

#include "jit/analysis/loops.h"
#include "jit/analysis/slot_uses.h"
#include "jit/passes/editing.h"
#include "jit/passes/loop_copying.h"
#include "jit/passes/replace_allocations.h"

namespace hunch::jit {

using enum Opcode;

namespace {

// What is left to an edge that about a hundred runs of its branch have not taken.
constexpr float max_unseen_probability = 2e-4F;
constexpr float min_allocation_weight = 0.2F;
constexpr float min_variable_weight = 40;
constexpr float min_loop_weight = 8;
constexpr size_t max_side_exits = 24;

bool depends_on_its_frame(const Block* block) {
  if (block->region && block->region->kind == vm::ClauseKind::Filter) return true;
  for (const Instruction* instruction : *block) {
    if (instruction->is(Call) && instruction->call->frames_left != 0) return true;
  }
  return false;
}

bool is_promotable(const Instruction* address) {
  return address->is(SlotAddress) && !address->slot->is_exposed && !address->slot->layout->pieces.empty();
}

// Whether the use goes by itself, or with the object.
bool is_harmless(const Instruction* user, size_t index) {
  switch (user->opcode) {
    case Branch:
    case Compare:
    case NullCheck:
    case TypeOf:
    case Length:
    case TryCast:
    case CheckCast:
    case CheckUnbox:
    case KeepAlive: return true;
    default: return is_direct_access(user, index) || (user->is(Address) && !user->index());
  }
}

class ExitChooser {
 public:
  ExitChooser(const Graph& graph, ExitPolicy policy)
      : policy_(policy),
        dominators_(graph),
        loops_(graph, dominators_),
        is_usual_(graph.block_id_limit()),
        is_traced_back_(graph.block_id_limit()),
        objects_by_value_(graph.instruction_id_limit()) {}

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
    choices_.resize(std::min(choices_.size(), max_side_exits));
    return std::move(choices_);
  }

 private:
  struct Object {
    Instruction* allocation;  // Or a slot's address.
    float weight_of_uses = 0;
    bool escapes = false;  // On the usual path.
    std::vector<const Object*> holders;
    std::vector<std::pair<Block*, Block*>> spoiling_edges;
  };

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
    return edge.probability <= (policy_ == ExitPolicy::Proven ? max_unseen_probability : 0.1F) &&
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

  Object* object_at(Instruction* pointer) const { return objects_by_value_[strip_offsets(pointer).base->id]; }

  // A phi is the object if it would be without the unseen paths.
  void find_objects() {
    for (Block* block : dominators_.order()) {
      if (!is_usual_[block->id]) continue;
      for (Instruction* value : *block) {
        if (block->weight >= min_allocation_weight && is_replaceable(value))
          objects_by_value_[value->id] = &objects_.emplace_back(value);
        if (value->is(Load) && is_promotable(value->operand(0)) && !objects_by_value_[value->operand(0)->id])
          objects_by_value_[value->operand(0)->id] = &objects_.emplace_back(value->operand(0));
        if (value->is(Phi) && is_traced(value->type)) objects_by_value_[value->id] = usual_input_of(value);
      }
    }
  }

  Object* usual_input_of(const Instruction* phi) const {
    Object* only = nullptr;
    for (size_t i = 0; i < phi->operand_count; i++) {
      if (!is_usual(phi->block->predecessors[i], phi->block)) continue;
      Object* input = object_at(phi->operand(i));
      if (!input || (only && input != only)) return nullptr;
      only = input;
    }
    return only;
  }

  void note_uses(Instruction* user) {
    Block* block = user->block;
    for (size_t i = 0; i < user->operand_count; i++) {
      Object* object = object_at(user->operand(i));
      if (user->is(Phi) && is_usual_[block->id]) {
        Object* merged = objects_by_value_[user->id];
        if (is_usual(block->predecessors[i], block)) {
          if (object && !merged) object->escapes = true;
        } else if (merged || object) {
          (merged ? merged : object)->spoiling_edges.emplace_back(block->predecessors[i], block);
        }
      } else if (!object || is_harmless(user, i)) {
        if (object) object->weight_of_uses += block->weight;
      } else if (!is_usual_[block->id]) {
        for (Block* predecessor : block->predecessors) object->spoiling_edges.emplace_back(predecessor, block);
      } else if (const Object* holder = user->is(Store) && i == 1 ? object_at(user->operand(0)) : nullptr) {
        object->holders.push_back(holder);
      } else {
        object->escapes = true;
      }
    }
  }

  void choose_for_escapes() {
    find_objects();
    if (objects_.empty()) return;
    for (const Block* block : dominators_.order()) {
      for (Instruction* user : *block) note_uses(user);
    }
    for (bool changed = true; std::exchange(changed, false);) {
      for (Object& object : objects_) {
        if (!object.escapes && std::ranges::any_of(object.holders, &Object::escapes)) changed = object.escapes = true;
      }
    }
    for (const Object& object : objects_) {
      const bool is_slot = object.allocation->is(SlotAddress);
      if (object.escapes || (is_slot && object.weight_of_uses < min_variable_weight)) continue;
      const ExitChoice choice{.reason = is_slot ? ExitReason::Variable : ExitReason::Allocation,
                              .allocated = is_slot ? nullptr : object.allocation->class_type};
      for (const auto& [from, to] : object.spoiling_edges) choose_ways_to(from, to, choice);
    }
  }

  // `split_loops` does as well for the loops that it can copy, and stakes nothing.
  void choose_for_loops() {
    const std::vector<const Loop*> split = loops_worth_copying(loops_);
    const auto has_usual_call = [&](const Block* block) { return is_usual_[block->id] && has_managed_call(block); };
    for (const Loop& loop : loops_) {
      if (loop.header->weight < min_loop_weight || std::ranges::count(split, &loop) != 0 ||
          std::ranges::any_of(loop.blocks, has_usual_call))
        continue;
      for (Block* block : loop.blocks) {
        if (std::ranges::count(split, loops_.loop_of(block)) != 0 || !has_managed_call(block)) continue;
        for (Block* predecessor : block->predecessors) choose_ways_to(predecessor, block, {.reason = ExitReason::Loop});
      }
    }
  }

  const ExitPolicy policy_;
  const Dominators dominators_;
  const Loops loops_;
  std::vector<uint8_t> is_usual_;
  std::vector<uint8_t> is_traced_back_;
  std::deque<Object> objects_;
  std::vector<Object*> objects_by_value_;
  std::vector<ExitChoice> choices_;
};

}  // namespace

std::vector<ExitChoice> choose_exits(const Graph& graph, ExitPolicy policy) {
  const auto has_unseen_edge = [](const Block* block) {
    return std::ranges::any_of(block->successors, [](const Edge& edge) { return edge.unseen_count != nullptr; });
  };
  if (policy == ExitPolicy::None || std::ranges::none_of(graph.blocks, has_unseen_edge) ||
      std::ranges::any_of(graph.blocks, depends_on_its_frame))
    return {};
  return ExitChooser(graph, policy).run();
}

}  // namespace hunch::jit
