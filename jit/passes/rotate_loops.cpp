#include "jit/passes/rotate_loops.h"

#include <algorithm>

#include "jit/analysis/liveness.h"
#include "jit/passes/control_flow.h"
#include "jit/passes/duplication.h"
#include "jit/passes/editing.h"
#include "jit/passes/loop_copying.h"

namespace hunch::jit {

namespace {

// The first block that every trip runs after its last use of `element`. Null unless the next one is read from there on.
Block* find_new_header(const Loop& loop, const Instruction* element, const Instruction* next,
                       const Dominators& dominators) {
  int last_use = dominators.position(loop.header);
  for (const Block* block : loop.blocks) {
    for (const Instruction* user : *block) {
      for (size_t i = 0; i < user->operand_count; i++) {
        if (user->operand(i) == element) last_use = std::max(last_use, dominators.position(block_of_use(user, i)));
      }
    }
  }
  const auto found = std::ranges::find_if(loop.blocks, [&](const Block* block) {
    return dominators.position(block) > last_use && runs_every_trip(block, loop, dominators);
  });
  return found != loop.blocks.end() && dominators.dominates(*found, next->block) ? *found : nullptr;
}

Block* find_new_header(const Loop& loop, const Loops& loops, const Dominators& dominators) {
  const auto is_beyond_vectors = [&](const Block* block) {
    return (has_managed_call(block) && !block->successors.empty()) ||
           (block->region && loops.contains(loop, block->landing_pad()));
  };
  if (loop.header->predecessors.size() != 2 || std::ranges::any_of(loop.blocks, is_beyond_vectors)) return nullptr;
  const size_t way_round = loops.contains(loop, loop.header->predecessors[0]) ? 0 : 1;
  for (const Instruction* phi = loop.header->first; phi->is(Opcode::Phi); phi = phi->next) {
    const Instruction* next = phi->operand(way_round);
    if (!next->is(Opcode::Load) || !next->index() || is_traced(next->type)) continue;
    if (Block* header = find_new_header(loop, phi, next, dominators)) return header;
  }
  return nullptr;
}

}  // namespace

bool rotate_loops(Graph& graph, ControlFlow& flow) {
  const Dominators& dominators = flow.dominators();
  for (const Loop* loop : loops_worth_copying(flow.loops())) {
    const Block* header = find_new_header(*loop, flow.loops(), dominators);
    if (!header) continue;
    std::vector<Block*> before;
    std::ranges::copy_if(loop->blocks, std::back_inserter(before),
                         [&](const Block* block) { return !dominators.dominates(header, block); });
    Block* entry = entries_of(*loop, flow.loops()).front();
    isolate_blocks(graph, before);
    BlockCopies(graph, before).enter(entry, loop->header);
    flow.note_change();
    return true;
  }
  return false;
}

}  // namespace hunch::jit
