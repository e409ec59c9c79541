#include "jit/passes/invert_loops.h"

#include "jit/analysis/loops.h"
#include "jit/passes/duplication.h"
#include "jit/passes/editing.h"
#include "jit/passes/loop_copying.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {

namespace {

struct Inversion {
  std::vector<Block*> entries;
  std::vector<Block*> test;
};

// Whether `block` can end the loop by some other way than a throw.
bool has_exit(const Block* block, const Loop& loop, const Loops& loops) {
  return std::any_of(block->successors.begin(), block->successors.end(), [&](const Edge& edge) {
    return !loops.contains(loop, edge.target) && (edge.probability > 0 || edge.target->weight > 0);
  });
}

// The blocks from the header to the loop's test. An enumerator checks its version first, and throws if that fails.
// Empty if the loop has no such test.
std::vector<Block*> find_test(const Loop& loop, const Loops& loops) {
  std::vector<Block*> test;
  for (Block* block = loop.header;;) {
    test.push_back(block);
    const auto stays = [&](const Edge& edge) { return loops.contains(loop, edge.target); };
    if (block->last->is(Opcode::Switch) ||
        std::count_if(block->successors.begin(), block->successors.end(), stays) != 1 ||
        count_instructions(test) > tuning::max_inverted_test_size) {
      return {};
    }
    Block* next = std::find_if(block->successors.begin(), block->successors.end(), stays)->target;
    if (next->predecessors.size() != 1) return {};
    if (has_exit(block, loop, loops)) return test;
    block = next;
  }
}

bool is_worth_inverting(const Loop& loop, const Loops& loops) {
  const Block* header = loop.header;
  return header->weight >= tuning::min_weight_to_invert && !header->is_cold &&
         std::none_of(header->predecessors.begin(), header->predecessors.end(), [&](const Block* latch) {
           return loops.loop_of(latch) == &loop && has_exit(latch, loop, loops);
         });
}

// The block after a test becomes the header, so it must not head an inner loop already.
bool separate_inner_loops(Graph& graph, const Loops& loops) {
  bool changed = false;
  for (const Loop& loop : loops) {
    Block* test = loop.header;
    for (size_t i = 0; i < test->successors.size(); i++) {
      const Loop* inner = loops.loop_headed_by(test->successor(i));
      if (!inner || inner->parent != &loop || !has_exit(test, loop, loops)) continue;
      split_edge(graph, test, i)->weight = test->weight * test->successors[i].probability;
      changed = true;
    }
  }
  return changed;
}

}  // namespace

bool invert_loops(Graph& graph) {
  Loops loops(graph, Dominators(graph));
  const bool has_separated = separate_inner_loops(graph, loops);
  if (has_separated) loops = Loops(graph, Dominators(graph));
  std::vector<Inversion> inversions;
  std::vector<Block*> blocks;
  for (const Loop& loop : loops) {
    if (!is_worth_inverting(loop, loops)) continue;
    std::vector<Block*> test = find_test(loop, loops);
    if (test.empty()) continue;
    blocks.insert(blocks.end(), test.begin(), test.end());
    inversions.push_back({entries_of(loop, loops), std::move(test)});
  }
  if (inversions.empty()) return has_separated;
  isolate_blocks(graph, blocks);
  // Later loops come first, so a test that leads to one of them is copied with its edge already redirected.
  for (const auto& [entries, test] : inversions) {
    const BlockCopies copies(graph, test);
    for (Block* entry : entries) copies.enter(entry, test.front());
  }
  return true;
}

}  // namespace hunch::jit
