#include "jit/passes/peel_loops.h"

#include "jit/passes/editing.h"
#include "jit/passes/loop_copying.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {

namespace {

bool is_worth_peeling(const Loop& loop, const Loops& loops, const Dominators& dominators, const Aliasing& aliasing) {
  const Invariance invariance(aliasing, loop.blocks);
  size_t savings = 0;
  for (const Block* block : loop.blocks) {
    if (!runs_every_trip(block, loop, dominators)) continue;
    // A first trip settles a branch only if the other way leaves the loop.
    const bool exits = std::any_of(block->successors.begin(), block->successors.end(),
                                   [&](const Edge& edge) { return !loops.contains(loop, edge.target); });
    for (const Instruction* instruction : *block) {
      if (is_invariant_work(instruction, invariance) && (instruction != block->last || exits)) savings++;
    }
  }
  return savings * tuning::peeled_size_per_saving >= count_instructions(loop.blocks);
}

}  // namespace

bool peel_loops(Graph& graph) {
  const Dominators dominators(graph);
  const Loops loops(graph, dominators);
  std::vector<const Loop*> chosen = loops_worth_copying(loops);
  if (chosen.empty()) return false;
  const Aliasing aliasing(graph);
  std::erase_if(chosen, [&](const Loop* loop) { return !is_worth_peeling(*loop, loops, dominators, aliasing); });
  if (chosen.empty()) return false;
  isolate_loops(graph, chosen);
  for (const Loop* loop : chosen) peel_first_trip(graph, *loop, loops);
  return true;
}

}  // namespace hunch::jit
