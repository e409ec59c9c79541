#include "jit/analysis/liveness.h"

#include <algorithm>

namespace hunch::jit {

void LiveRange::mark(Block* block) {
  if (is_live_in(block)) return;
  live_in_[block->id] = generation_;
  blocks_.push_back(block);
}

void LiveRange::add_use(Block* block, size_t enough) {
  size_t next = blocks_.size();
  mark(block);
  while (next < blocks_.size() && blocks_.size() <= enough) {
    const Block* live = blocks_[next++];
    for (Block* predecessor : live->predecessors) {
      if (!is_defined_in(predecessor)) mark(predecessor);
    }
    // A block may throw before it reaches its own definition.
    for (Block* thrower : dominators_.throwers(live)) mark(thrower);
  }
}

bool LiveRange::is_live_out(const Block* block) const {
  if (block->landing_pad() && is_live_in(block->landing_pad())) return true;
  return std::any_of(block->successors.begin(), block->successors.end(),
                     [&](const Edge& edge) { return is_live_in(edge.target); });
}

}  // namespace hunch::jit
