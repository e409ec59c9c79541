#include "jit/passes/loop_copying.h"

#include "jit/passes/editing.h"

namespace hunch::jit {

namespace {

constexpr size_t max_loop_instructions = 250;
constexpr size_t max_copied_instructions = 800;
constexpr float min_trips = 4;
constexpr float min_weight = 1;

float entering_weight(const Loop& loop, const Loops& loops) {
  float weight = 0;
  for (const Block* entry : entries_of(loop, loops)) {
    for (const Edge& edge : entry->successors)
      weight += edge.target == loop.header ? entry->weight * edge.probability : 0;
  }
  return weight;
}

}  // namespace

std::vector<const Loop*> loops_worth_copying(const Loops& loops) {
  std::vector<const Loop*> chosen;
  for (const Loop& loop : loops) {
    const float weight = loop.header->weight;
    if (loop.is_innermost && !loop.header->is_cold && weight >= min_weight &&
        weight >= min_trips * entering_weight(loop, loops)) {
      chosen.push_back(&loop);
    }
  }
  std::sort(chosen.begin(), chosen.end(),
            [](const Loop* a, const Loop* b) { return a->header->weight > b->header->weight; });
  std::vector<const Loop*> affordable;
  size_t budget = max_copied_instructions;
  for (const Loop* loop : chosen) {
    const size_t size = count_instructions(loop->blocks);
    if (size > std::min(budget, max_loop_instructions)) continue;
    budget -= size;
    affordable.push_back(loop);
  }
  return affordable;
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
