#include "jit/analysis/loops.h"

#include <algorithm>

#include "jit/policy/tuning.h"

namespace hunch::jit {

Loops::Loops(const Graph& graph, const Dominators& dominators) {
  if (!dominators.has_cycle()) return;
  innermost_.resize(graph.block_id_limit());
  const std::span<Block* const> order = dominators.order();
  std::vector<Block*> latches;
  for (auto header = order.rbegin(); header != order.rend(); ++header) {
    for (Block* predecessor : (*header)->predecessors) {
      if (dominators.position(predecessor) >= dominators.position(*header) &&
          dominators.dominates(*header, predecessor)) {
        latches.push_back(predecessor);
      }
    }
    if (!latches.empty()) gather(*header, latches, dominators);
  }
  forget_tall_loops();
  for (auto loop = loops_.rbegin(); loop != loops_.rend(); ++loop) {
    if (loop->parent) loop->depth = loop->parent->depth + 1;
  }
  for (Block* block : order) {
    for (Loop* loop = innermost_[block->id]; loop; loop = loop->parent) loop->blocks.push_back(block);
  }
}

// Walks back from the latches to the header. Inner loops were found earlier, and are crossed in one step.
void Loops::gather(Block* header, std::vector<Block*>& pending, const Dominators& dominators) {
  Loop* loop = &loops_.emplace_back(Loop{header});
  innermost_[header->id] = loop;
  while (!pending.empty()) {
    Block* block = pending.back();
    pending.pop_back();
    if (!dominators.is_reachable(block)) continue;
    if (Loop* inner = innermost_[block->id]) {
      while (inner->parent) inner = inner->parent;
      if (inner == loop) continue;
      inner->parent = loop;
      loop->is_innermost = false;
      loop->height = std::max(loop->height, inner->height + 1);
      block = inner->header;
    } else {
      innermost_[block->id] = loop;
    }
    pending.insert(pending.end(), block->predecessors.begin(), block->predecessors.end());
    for (Block* thrower : dominators.throwers(block)) pending.push_back(thrower);
  }
}

void Loops::forget_tall_loops() {
  const auto is_tall = [](const Loop& loop) { return loop.height > tuning::max_loop_height; };
  if (std::ranges::none_of(loops_, is_tall)) return;
  for (Loop*& loop : innermost_) {
    if (loop && is_tall(*loop)) loop = nullptr;
  }
  for (Loop& loop : loops_) {
    if (loop.parent && is_tall(*loop.parent)) loop.parent = nullptr;
  }
  loops_.remove_if(is_tall);
}

bool Loops::contains(const Loop& loop, const Block* block) const {
  const Loop* around = loop_of(block);
  while (around && around->depth > loop.depth) around = around->parent;
  return around == &loop;
}

bool starts_cycle(const Block* block, const Dominators& dominators) {
  return std::any_of(block->predecessors.begin(), block->predecessors.end(), [&](const Block* predecessor) {
    return dominators.position(predecessor) >= dominators.position(block);
  });
}

bool runs_every_trip(const Block* block, const Loop& loop, const Dominators& dominators) {
  return std::all_of(loop.header->predecessors.begin(), loop.header->predecessors.end(), [&](const Block* latch) {
    return dominators.position(latch) < dominators.position(loop.header) || dominators.dominates(block, latch);
  });
}

}  // namespace hunch::jit
