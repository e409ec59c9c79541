#include "jit/passes/unroll_loops.h"

#include "jit/passes/duplication.h"
#include "jit/passes/editing.h"
#include "jit/passes/loop_copying.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {

namespace {

bool is_plain_poll(const Instruction* instruction) {
  return instruction->is(Opcode::Poll) && !instruction->has_effect(effect::throws);
}

// A branch that may go either way costs more than the jump back, and its copies would be harder to predict.
bool is_straight(const Loop& loop) {
  return std::ranges::all_of(loop.blocks, [&](const Block* block) {
    for (const Instruction* instruction : *block) {
      if (instruction->has_effect(effect::collects) && !is_plain_poll(instruction)) return false;
    }
    return block->weight >= tuning::min_unrolled_block_share * loop.header->weight;
  });
}

void double_body(Graph& graph, const Loop& loop, const Loops& loops) {
  std::vector<Block*> latches;
  for (Block* predecessor : loop.header->predecessors) {
    if (loops.contains(loop, predecessor)) latches.push_back(predecessor);
  }
  const BlockCopies copies(graph, loop.blocks);
  copies.return_to_original(loop.header);
  for (Block* latch : latches) copies.enter(latch, loop.header);
  // Every trip through the copy follows one through the original header, so that header's poll serves both.
  for (Instruction* instruction : *copies.copy_of(loop.header)) {
    if (is_plain_poll(instruction)) remove(instruction);
  }
}

}  // namespace

bool unroll_loops(Graph& graph) {
  const Loops loops(graph, Dominators(graph));
  std::vector<const Loop*> chosen = loops_worth_copying(loops);
  std::erase_if(chosen, [&](const Loop* loop) {
    return count_instructions(loop->blocks) > tuning::max_unrolled_size ||
           trips_of(*loop, loops) < tuning::min_trips_to_unroll || !is_straight(*loop);
  });
  if (chosen.empty()) return false;
  isolate_loops(graph, chosen);
  for (const Loop* loop : chosen) double_body(graph, *loop, loops);
  return true;
}

}  // namespace hunch::jit
