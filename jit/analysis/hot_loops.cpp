#include "jit/analysis/hot_loops.h"

#include <algorithm>

#include "jit/policy/tailoring.h"

namespace hunch::jit {

bool HotLoop::is_frequent(const Block* block) const {
  return block->weight >= tuning::rare_share_of_trips * loop->header->weight;
}

bool HotLoop::is_worth_tailoring() const {
  const auto has_call = [&](const Block* block) { return is_frequent(block) && block->contains(Opcode::Call); };
  return loop->is_innermost && !loop->header->is_cold &&
         loop->header->weight >= tuning::least_trips_to_tailor * entry->weight &&
         std::ranges::none_of(loop->blocks, has_call);
}

std::vector<HotLoop> find_hot_loops(const Loops& loops) {
  std::vector<HotLoop> found;
  for (const Loop& loop : loops) {
    const auto& ways_in = loop.header->predecessors;
    if (ways_in.size() != 2) continue;
    const HotLoop hot{&loop, ways_in[loops.contains(loop, ways_in[0]) ? 1 : 0]};
    if (hot.is_worth_tailoring()) found.push_back(hot);
  }
  return found;
}

}  // namespace hunch::jit
