#include "jit/passes/simplify_flow.h"

#include <utility>

#include "jit/analysis/liveness.h"
#include "jit/ir/fold.h"
#include "jit/passes/editing.h"

namespace hunch::jit {

using enum Opcode;

namespace {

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

void end_block_after(Instruction* instruction) {
  Block* block = instruction->block;
  while (instruction->next != block->last) remove(instruction->next);
  while (!block->successors.empty()) remove_edge(block, block->successors.size() - 1);
  block->last->opcode = Unreachable;
  block->last->operand_count = 0;
}

std::optional<size_t> only_successor_taken(const Block* block) {
  const Instruction* last = block->last;
  if (!last->is(Branch) && !last->is(Switch)) return std::nullopt;
  if (std::all_of(block->successors.begin(), block->successors.end(),
                  [&](const Edge& edge) { return edge.target == block->successor(0); })) {
    return 0;
  }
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
  explicit FlowSimplifier(Graph& graph) : graph_(graph) {}

  bool run() {
    bool changed = remove_unreachable_blocks(graph_);
    do {
      is_reshaped_ = false;
      fold_blocks();
      if (is_reshaped_) remove_unreachable_blocks(graph_);
      merge_blocks();
      bypass_blocks();
      if (is_reshaped_) remove_unreachable_blocks(graph_);
      changed |= is_reshaped_ || is_folded_;
    } while (is_reshaped_);
    return changed;
  }

 private:
  // Skips blocks that have just lost their way in. There a value could come to be defined in terms of itself.
  void fold_blocks() {
    std::vector<uint8_t> is_reached(graph_.block_id_limit());
    is_reached[graph_.entry()->id] = true;
    for (Block* block : graph_.blocks) {
      if (!is_reached[block->id]) continue;
      fold_block(block);
      for (const Edge& edge : block->successors) is_reached[edge.target->id] = true;
      if (block->region) is_reached[block->landing_pad()->id] = true;
    }
  }

  void fold_block(Block* block) {
    for (Instruction* instruction : *block) {
      if (instruction->is(Phi)) {
        is_reshaped_ |= fold_phi(instruction);
        continue;
      }
      is_folded_ |= fold(graph_, instruction);
      if (instruction->block && always_throws(instruction) && !instruction->next->is(Unreachable)) {
        end_block_after(instruction);
        is_reshaped_ = true;
        break;
      }
    }
    if (const std::optional<size_t> taken = only_successor_taken(block)) {
      keep_only_successor(block, *taken);
      is_reshaped_ = true;
    }
    if (block->region && !has_effect(block, effect::throws)) {
      block->region = nullptr;
      is_reshaped_ = true;
    }
  }

  // A block that cannot throw may join the region before it. It cannot join the one after it, whose pad may use it.
  static bool can_absorb(const Block* block, const Block* next) {
    if (next == block || next->predecessors.size() != 1) return false;
    return next->region == block->region || !has_effect(next, effect::throws);
  }

  void merge_blocks() {
    for (Block* block : graph_.blocks) {
      while (block->last && block->last->is(Jump) && can_absorb(block, block->successor(0))) absorb_successor(block);
    }
    std::erase_if(graph_.blocks, [](const Block* block) { return !block->last; });
  }

  void absorb_successor(Block* block) {
    Block* next = block->successor(0);
    remove(block->last);
    for (Instruction* instruction : *next) {
      if (instruction->is(Phi)) {
        replace(instruction, instruction->operand(0));
      } else {
        remove(instruction);
        block->insert(instruction, nullptr);
      }
    }
    block->successors = std::exchange(next->successors, {});
    for (const Edge& edge : block->successors) {
      std::replace(edge.target->predecessors.begin(), edge.target->predecessors.end(), next, block);
    }
    is_reshaped_ = true;
  }

  static bool only_forwards(const Block* block) {
    const Instruction* previous = block->last->previous;
    return block->last->is(Jump) && (!previous || previous->is(Phi));
  }

  // Marks the blocks that have a phi with some use other than to feed the phis of the next block.
  std::vector<uint8_t> find_needed_phis() const {
    std::vector<uint8_t> is_needed(graph_.block_id_limit());
    if (std::none_of(graph_.blocks.begin(), graph_.blocks.end(),
                     [](const Block* block) { return block->first->is(Phi) && only_forwards(block); })) {
      return is_needed;
    }
    for (const Block* block : graph_.blocks) {
      for (const Instruction* user : *block) {
        for (size_t i = 0; i < user->operand_count; i++) {
          const Instruction* value = user->operand(i);
          if (value->is(Phi) && (!user->is(Phi) || block_of_use(user, i) != value->block)) {
            is_needed[value->block->id] = true;
          }
        }
      }
    }
    return is_needed;
  }

  // A loop keeps its own header, and the blocks that gather its entries or its latches.
  void bypass_blocks() {
    const std::vector<uint8_t> has_needed_phi = find_needed_phis();
    std::vector<uint8_t> is_seen(graph_.block_id_limit());
    std::vector<uint8_t> is_header(graph_.block_id_limit());
    for (const Block* block : graph_.blocks) {
      is_seen[block->id] = true;
      for (const Edge& edge : block->successors) is_header[edge.target->id] |= is_seen[edge.target->id];
    }
    for (Block* block : graph_.blocks) {
      if (!only_forwards(block) || has_needed_phi[block->id] || is_header[block->id]) continue;
      if (is_header[block->successor(0)->id] && block->predecessors.size() > 1) continue;
      for (size_t i = block->predecessors.size(); i-- > 0;) bypass(block, i);
    }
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
    if (target->first->is(Phi) && edge_to(target) != from->successors.end()) {
      const size_t existing = target->index_of_predecessor(from);
      for (const Instruction* phi = target->first; phi->is(Phi); phi = phi->next) {
        if (phi->operand(existing) != input_for(phi)) return;
      }
    }
    add_predecessor(graph_, target, from, input_for);
    edge_to(block)->target = target;
    remove_predecessor(block, index);
    if (block->predecessors.empty()) remove_edge(block, 0);
    is_reshaped_ = true;
  }

  Graph& graph_;
  bool is_reshaped_ = false;  // In this round, in a way that may allow more.
  bool is_folded_ = false;
};

}  // namespace

bool simplify_flow(Graph& graph) { return FlowSimplifier(graph).run(); }

}  // namespace hunch::jit
