#include "jit/passes/split_loops.h"

#include "jit/passes/duplication.h"
#include "jit/passes/editing.h"
#include "jit/passes/loop_copying.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {

namespace {

// A loop and the blocks of its fast version, in reverse postorder.
struct Split {
  const Loop* loop;
  std::vector<Block*> blocks;
};

bool contains(const std::vector<Block*>& blocks, const Block* block) {
  return std::find(blocks.begin(), blocks.end(), block) != blocks.end();
}

// The blocks of `loop` that can be reached without the edges that `is_cut` names.
template <typename IsCut>
std::vector<Block*> usual_blocks(const Loop& loop, const IsCut& is_cut) {
  std::vector<Block*> reached = {loop.header};
  std::vector<Block*> blocks;
  for (Block* block : loop.blocks) {
    if (!contains(reached, block)) continue;
    blocks.push_back(block);
    for (const Edge& edge : block->successors) {
      if (!is_cut(block, edge)) reached.push_back(edge.target);
    }
  }
  return blocks;
}

// Whether a branch is invariant may depend on leaving out the path that it leads to. So this first leaves out every
// unusual path, and then takes back those whose branches vary, until none is left.
std::vector<Block*> choose_fast_blocks(const Loop& loop, const Aliasing& aliasing) {
  std::vector<Block*> varying;
  const auto is_cut = [&](const Block* block, const Edge& edge) {
    return edge.probability <
           (contains(varying, block) ? tuning::max_varying_cut_probability : tuning::max_invariant_cut_probability);
  };
  for (;;) {
    const std::vector<Block*> blocks = usual_blocks(loop, is_cut);
    const Invariance invariance(aliasing, blocks);
    const size_t known = varying.size();
    for (Block* block : blocks) {
      if (block->successors.size() > 1 && !invariance.is_invariant(block->last) && !contains(varying, block)) {
        varying.push_back(block);
      }
    }
    if (varying.size() == known) return blocks;
  }
}

bool is_worth_splitting(const Split& split, const Aliasing& aliasing) {
  const Loop& loop = *split.loop;
  if (split.blocks.size() == loop.blocks.size()) return false;
  if (std::none_of(loop.header->predecessors.begin(), loop.header->predecessors.end(),
                   [&](const Block* latch) { return contains(split.blocks, latch); })) {
    return false;
  }
  // A pad that stays behind would lead into the slow version from every exception.
  if (std::any_of(loop.blocks.begin(), loop.blocks.end(), [](const Block* block) { return block->is_landing_pad(); })) {
    return false;
  }
  const Invariance before(aliasing, loop.blocks);
  const Invariance after(aliasing, split.blocks);
  for (const Block* block : split.blocks) {
    const bool is_cut = std::any_of(block->successors.begin(), block->successors.end(), [&](const Edge& edge) {
      return contains(loop.blocks, edge.target) && !contains(split.blocks, edge.target);
    });
    if (is_cut && after.is_invariant(block->last)) return true;
    for (const Instruction* instruction : *block) {
      if (is_invariant_work(instruction, after) && !before.is_invariant(instruction)) return true;
    }
  }
  return false;
}

// If so, the slow version is not worth copying again.
bool is_rarely_left(const Loop& loop, const std::vector<Block*>& fast_blocks) {
  return std::all_of(fast_blocks.begin(), fast_blocks.end(), [&](const Block* block) {
    return std::none_of(block->successors.begin(), block->successors.end(), [&](const Edge& edge) {
      return edge.probability >= tuning::max_varying_cut_probability && contains(loop.blocks, edge.target) &&
             !contains(fast_blocks, edge.target);
    });
  });
}

}  // namespace

bool split_loops(Graph& graph) {
  const Dominators dominators(graph);
  const Loops loops(graph, dominators);
  const std::vector<const Loop*> candidates = loops_worth_copying(loops);
  if (candidates.empty()) return false;
  const Aliasing aliasing(graph);
  std::vector<Split> splits;
  std::vector<Block*> blocks;
  for (const Loop* loop : candidates) {
    Split split = {loop, choose_fast_blocks(*loop, aliasing)};
    if (!is_worth_splitting(split, aliasing)) continue;
    blocks.insert(blocks.end(), split.blocks.begin(), split.blocks.end());
    splits.push_back(std::move(split));
  }
  if (splits.empty()) return false;
  isolate_blocks(graph, blocks);
  for (const auto& [loop, fast_blocks] : splits) {
    const std::vector<Block*> entries = entries_of(*loop, loops);
    const BlockCopies copies(graph, fast_blocks);
    for (Block* entry : entries) copies.enter(entry, loop->header);
    if (!is_rarely_left(*loop, fast_blocks)) continue;
    for (Block* slow : loop->blocks) slow->is_cold = true;
  }
  return true;
}

}  // namespace hunch::jit
