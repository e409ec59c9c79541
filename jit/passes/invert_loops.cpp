#include "jit/passes/invert_loops.h"

#include "jit/analysis/loops.h"
#include "jit/passes/duplication.h"
#include "jit/passes/editing.h"

namespace hunch::jit {

namespace {

constexpr size_t max_copied_instructions = 24;
constexpr float min_weight = 0.1F;

bool is_worth_inverting(const Loop& loop, const Loops& loops) {
  const Block* header = loop.header;
  if (!header->last->is(Opcode::Branch) || header->weight < min_weight) return false;
  const bool first_stays = loops.contains(loop, header->successor(0));
  if (first_stays == loops.contains(loop, header->successor(1))) return false;
  // The next block becomes the header, so it must not head a loop already.
  if (loops.loop_headed_by(header->successor(first_stays ? 0 : 1))) return false;
  if (header->successors[first_stays ? 1 : 0].probability == 0 && header->successor(first_stays ? 1 : 0)->weight == 0) {
    return false;
  }
  const auto tests_at_bottom = [&](const Block* latch) {
    return loops.contains(loop, latch) && latch->last->is(Opcode::Branch) &&
           std::any_of(latch->successors.begin(), latch->successors.end(),
                       [&](const Edge& edge) { return !loops.contains(loop, edge.target) && edge.probability > 0; });
  };
  return std::none_of(header->predecessors.begin(), header->predecessors.end(), tests_at_bottom) &&
         count_instructions({&loop.header, 1}) <= max_copied_instructions;
}

}  // namespace

bool invert_loops(Graph& graph) {
  const Dominators dominators(graph);
  const Loops loops(graph, dominators);
  std::vector<Block*> headers;
  for (const Loop& loop : loops) {
    if (is_worth_inverting(loop, loops)) headers.push_back(loop.header);
  }
  if (headers.empty()) return false;
  isolate_blocks(graph, headers);
  // Copying a header can give a later loop one more entry, so outer and earlier loops go first.
  for (auto header = headers.rbegin(); header != headers.rend(); ++header) {
    const std::vector<Block*> predecessors((*header)->predecessors.begin(), (*header)->predecessors.end());
    const BlockCopies copies(graph, {&*header, 1});
    for (Block* predecessor : predecessors) {
      if (!loops.contains(*loops.loop_of(*header), predecessor)) copies.enter(predecessor, *header);
    }
  }
  return true;
}

}  // namespace hunch::jit
