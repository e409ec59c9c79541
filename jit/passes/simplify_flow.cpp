#include "jit/passes/simplify_flow.h"

#include <utility>

#include "jit/ir/fold.h"
#include "jit/passes/control_flow.h"
#include "jit/passes/editing.h"

namespace hunch::jit {

using enum Opcode;

namespace {

// Each edge that is bypassed copies the inputs of every phi at its new target.
constexpr size_t max_rebuilt_inputs = 128;

bool fold_phi(Instruction* phi) {
  Instruction* only = nullptr;
  for (Instruction* input : phi->operands()) {
    if (input == phi || input == only) continue;
    if (only) return false;
    only = input;
  }
  replace(phi, only);
  return true;
}

bool always_throws(const Instruction* instruction) {
  switch (instruction->opcode) {
    case NullCheck: return instruction->operand(0)->is_integer(0);
    case ThrowIf: return decide(instruction->condition, instruction->operand(0), instruction->operand(1)) == true;
    default: return instruction->has(Flag::NeverReturns);
  }
}

void remove_successors(Block* block) {
  while (!block->successors.empty()) remove_edge(block, block->successors.size() - 1);
}

void end_block_after(Instruction* instruction) {
  Block* block = instruction->block;
  while (instruction->next != block->last) remove(instruction->next);
  remove_successors(block);
  block->last->opcode = Unreachable;
  block->last->operand_count = 0;
}

std::optional<size_t> only_successor_taken(const Block* block, bool has_new_values) {
  const Instruction* last = block->last;
  if (!last->is(Branch) && !last->is(Switch)) return std::nullopt;
  if (std::all_of(block->successors.begin(), block->successors.end(),
                  [&](const Edge& edge) { return edge.target == block->successor(0); })) {
    return 0;
  }
  if (!has_new_values) return std::nullopt;
  if (last->is(Switch)) {
    if (!last->operand(0)->is_integer()) return std::nullopt;
    return std::min<size_t>(static_cast<uint32_t>(last->operand(0)->immediate), block->successors.size() - 1);
  }
  const std::optional<bool> outcome = decide(last->condition, last->operand(0), last->operand(1));
  if (!outcome) return std::nullopt;
  return *outcome ? 0 : 1;
}

class FlowSimplifier {
 public:
  FlowSimplifier(Graph& graph, ControlFlow& flow) : graph_(graph), flow_(flow) {}

  bool run() {
    changed_ = flow_.order_blocks();
    do {
      may_gain_more_ = false;
      fold_blocks();
      flow_.order_blocks();
      merge_blocks();
      bypass_blocks();
      flow_.order_blocks();
    } while (may_gain_more_ || has_new_values_);
    return changed_;
  }

 private:
  // Blocks may then be out of reach, or out of order.
  void note_lost_edge() {
    flow_.note_change();
    changed_ = true;
  }

  // `block` is about to go, and its way to a landing pad with it.
  void note_removal(const Block* block, const Region* kept) {
    flow_.note_change_in_order();
    changed_ = true;
    if (!block->region || block->region == kept) return;
    note_lost_edge();
    may_gain_more_ = true;
  }

  // Skips blocks that have just lost their way in. There a value could come to be defined in terms of itself.
  void fold_blocks() {
    std::vector<uint8_t> is_reached(graph_.block_id_limit());
    is_reached[graph_.entry()->id] = true;
    std::vector<const Block*> skipped;
    for (Block* block : graph_.blocks) {
      if (!is_reached[block->id]) {
        // So the phis after it can fold in this round, however long the chain of branches that each decides the next.
        if (block->predecessors.empty() && !block->is_landing_pad()) remove_successors(block);
        skipped.push_back(block);
        continue;
      }
      fold_block(block);
      for (const Edge& edge : block->successors) is_reached[edge.target->id] = true;
      if (block->region) is_reached[block->landing_pad()->id] = true;
    }
    // A cycle with two ways in may have been skipped, and then reached by the other.
    has_new_values_ = std::ranges::any_of(skipped, [&](const Block* block) { return is_reached[block->id] != 0; });
  }

  // Returns the first instruction that is not a phi.
  Instruction* fold_phis(const Block* block) {
    InstructionIterator it = block->begin();
    for (; (*it)->is(Phi); ++it) {
      if (fold_phi(*it)) changed_ = has_new_values_ = true;
    }
    return *it;
  }

  void fold_block(Block* block) {
    Instruction* body = fold_phis(block);
    if (has_new_values_) fold_body(body);
    if (const std::optional<size_t> taken = only_successor_taken(block, has_new_values_)) {
      keep_only_successor(block, *taken);
      note_lost_edge();
    }
    if (block->region && !has_effect(block, effect::throws)) {
      block->region = nullptr;
      note_lost_edge();
    }
  }

  void fold_body(Instruction* body) {
    for (InstructionIterator it(body); *it; ++it) {
      Instruction* instruction = *it;
      changed_ |= fold(graph_, instruction);
      if (instruction->block && always_throws(instruction) && !instruction->next->is(Unreachable)) {
        end_block_after(instruction);
        return note_lost_edge();
      }
    }
  }

  // A block that cannot throw may join the region before it. It cannot join the one after it, whose pad may use it.
  static bool can_absorb(const Block* block, const Block* next) {
    if (next == block || next->predecessors.size() != 1) return false;
    return next->region == block->region || !has_effect(next, effect::throws);
  }

  // The inputs that come round a loop were folded after its phis, so those get a second look.
  void merge_blocks() {
    for (Block* block : graph_.blocks) {
      if (!block->last) continue;
      if (changed_) fold_phis(block);
      while (block->last->is(Jump) && can_absorb(block, block->successor(0))) absorb_successor(block);
    }
    std::erase_if(graph_.blocks, [](const Block* block) { return !block->last; });
  }

  void absorb_successor(Block* block) {
    Block* next = block->successor(0);
    note_removal(next, block->region);
    remove(block->last);
    for (Instruction* instruction : *next) {
      if (instruction->is(Phi)) {
        replace(instruction, instruction->operand(0));
        has_new_values_ = true;
      } else {
        remove(instruction);
        block->insert(instruction, nullptr);
      }
    }
    block->successors = std::exchange(next->successors, {});
    for (const Edge& edge : block->successors) {
      std::replace(edge.target->predecessors.begin(), edge.target->predecessors.end(), next, block);
    }
  }

  static bool only_forwards(const Block* block) {
    const Instruction* previous = block->last->previous;
    return block->last->is(Jump) && (!previous || previous->is(Phi));
  }

  // A loop keeps its own header, and the blocks that gather its entries or its latches.
  void bypass_blocks() {
    enum class Mark : uint8_t { Unseen, Seen, Header };
    std::vector<Mark> marks(graph_.block_id_limit());
    std::vector<Block*> forwarders;
    for (Block* block : graph_.blocks) {
      marks[block->id] = Mark::Seen;
      for (const Edge& edge : block->successors) {
        if (marks[edge.target->id] == Mark::Seen) marks[edge.target->id] = Mark::Header;
      }
      if (only_forwards(block) && !block->predecessors.empty()) forwarders.push_back(block);
    }
    for (Block* block : forwarders) {
      const Block* target = block->successor(0);
      const bool leads_to_header = marks[target->id] == Mark::Header;
      if (marks[block->id] == Mark::Header || (leads_to_header && block->predecessors.size() > 1)) continue;
      // In front of any other join a block dominates nothing, so its phis can feed only those of the join.
      if (block->first->is(Phi) && (leads_to_header || target->predecessors.size() == 1)) continue;
      const size_t count = block->predecessors.size();
      if (target->first->is(Phi) && count + target->predecessors.size() > max_rebuilt_inputs) continue;
      for (size_t i = count; i-- > 0;) bypass(block, i);
      may_gain_more_ |= !block->predecessors.empty() && block->predecessors.size() < count;
    }
    if (!forwarders.empty())
      std::erase_if(graph_.blocks,
                    [](const Block* block) { return block->last->is(Jump) && block->successors.empty(); });
  }

  // Sends the `index`th predecessor of `block` straight to its successor.
  void bypass(Block* block, size_t index) {
    Block* from = block->predecessors[index];
    Block* target = block->successor(0);
    const size_t position = target->index_of_predecessor(block);
    const auto input_for = [&](const Instruction* phi) {
      Instruction* input = phi->operand(position);
      return input->block == block ? input->operand(index) : input;
    };
    const auto edge_to = [&](const Block* to) {
      return std::find_if(from->successors.begin(), from->successors.end(),
                          [&](const Edge& edge) { return edge.target == to; });
    };
    // Two edges between the same blocks must agree on every phi.
    const bool doubles_edge = edge_to(target) != from->successors.end();
    if (doubles_edge && target->first->is(Phi)) {
      const size_t existing = target->index_of_predecessor(from);
      for (const Instruction* phi = target->first; phi->is(Phi); phi = phi->next) {
        if (phi->operand(existing) != input_for(phi)) return;
      }
    }
    may_gain_more_ |= doubles_edge;
    note_removal(block, nullptr);
    add_predecessor(graph_, target, from, input_for);
    edge_to(block)->target = target;
    remove_predecessor(block, index);
    if (block->predecessors.empty()) remove_edge(block, 0);
  }

  Graph& graph_;
  ControlFlow& flow_;
  bool has_new_values_ = true;  // Instructions may have operands that they were not folded with.
  bool may_gain_more_ = false;  // From another round.
  bool changed_ = false;
};

}  // namespace

bool simplify_flow(Graph& graph, ControlFlow& flow) { return FlowSimplifier(graph, flow).run(); }

}  // namespace hunch::jit
