#include "jit/analysis/hot_loops.h"

#include <algorithm>

#include "jit/policy/tailoring.h"

namespace hunch::jit {

bool HotLoop::is_frequent(const Block* block) const {
  return block->weight >= tuning::rare_share_of_trips * loop->header->weight;
}

std::vector<HotLoop> find_hot_loops(const Loops& loops) {
  std::vector<HotLoop> found;
  for (const Loop& loop : loops) {
    const auto& ways_in = loop.header->predecessors;
    if (!loop.is_innermost || loop.header->is_cold || ways_in.size() != 2) continue;
    const HotLoop hot{&loop, ways_in[loops.contains(loop, ways_in[0]) ? 1 : 0]};
    const auto has_call = [&](const Block* block) { return hot.is_frequent(block) && block->contains(Opcode::Call); };
    if (loop.header->weight >= tuning::least_trips_to_tailor * hot.entry->weight &&
        std::ranges::none_of(loop.blocks, has_call))
      found.push_back(hot);
  }
  return found;
}

}  // namespace hunch::jit
