#pragma once

#include "jit/analysis/loops.h"

namespace hunch::jit {

// An innermost loop with one way in and one way round, which makes several trips and seldom a call. So what is put in
// a register in front of it stays there.
struct HotLoop {
  const Loop* loop;
  Block* entry;

  bool is_frequent(const Block* block) const;  // For one of its own.
  // All but the number of ways in and round. Then `entry` may be any block that dominates the loop.
  bool is_worth_tailoring() const;
};

// Needs weights.
std::vector<HotLoop> find_hot_loops(const Loops& loops);

}  // namespace hunch::jit
