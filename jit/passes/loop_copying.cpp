#include "jit/passes/loop_copying.h"

#include "jit/passes/duplication.h"
#include "jit/passes/editing.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {

namespace {

float entering_weight(const Loop& loop, const Loops& loops) {
  float weight = 0;
  for (const Block* entry : entries_of(loop, loops)) weight += weight_of_edges(entry, loop.header);
  return weight;
}

}  // namespace

std::vector<const Loop*> loops_worth_copying(const Loops& loops) {
  std::vector<const Loop*> chosen;
  for (const Loop& loop : loops) {
    const float weight = loop.header->weight;
    if (loop.is_innermost && !loop.header->is_cold && weight >= tuning::min_weight_to_copy &&
        weight >= tuning::min_trips_to_copy * entering_weight(loop, loops)) {
      chosen.push_back(&loop);
    }
  }
  std::sort(chosen.begin(), chosen.end(),
            [](const Loop* a, const Loop* b) { return a->header->weight > b->header->weight; });
  std::vector<const Loop*> affordable;
  size_t budget = tuning::loop_copying_budget;
  for (const Loop* loop : chosen) {
    const size_t size = count_instructions(loop->blocks);
    if (size > std::min(budget, tuning::max_copied_loop_size)) continue;
    budget -= size;
    affordable.push_back(loop);
  }
  return affordable;
}

void isolate_loops(Graph& graph, std::span<const Loop* const> loops) {
  std::vector<Block*> blocks;
  for (const Loop* loop : loops) blocks.insert(blocks.end(), loop->blocks.begin(), loop->blocks.end());
  isolate_blocks(graph, blocks);
}

void peel_first_trip(Graph& graph, const Loop& loop, const Loops& loops) {
  const std::vector<Block*> entries = entries_of(loop, loops);
  const BlockCopies copies(graph, loop.blocks);
  copies.return_to_original(loop.header);
  for (Block* entry : entries) copies.enter(entry, loop.header);
}

float trips_of(const Loop& loop, const Loops& loops) { return loop.header->weight / entering_weight(loop, loops); }

bool is_invariant_work(const Instruction* instruction, const Invariance& invariance) {
  return instruction->effects() != effect::pure && invariance.is_invariant(instruction);
}

std::vector<Block*> entries_of(const Loop& loop, const Loops& loops) {
  std::vector<Block*> entries;
  for (Block* predecessor : loop.header->predecessors) {
    if (!loops.contains(loop, predecessor)) entries.push_back(predecessor);
  }
  return entries;
}

}  // namespace hunch::jit
