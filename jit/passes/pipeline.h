#pragma once

#include "jit/passes/run_pass.h"

namespace hunch::jit {

// Removes what is redundant, keeps objects out of the heap where it can, and gives every block its weight.
void simplify(const PassRunner& runner);

// The same in two parts. The first runs before each round of inlining, so that it sees known classes and targets as
// constants, and returns whether it got further with any object. The second runs when a round finds nothing to do, and
// returns whether it changed the graph.
bool simplify_for_inlining(const PassRunner& runner);
bool finish_simplifying(const PassRunner& runner);

// The rest of tier 1, from the end of inlining to the final order of the blocks.
void optimize(const PassRunner& runner);

}  // namespace hunch::jit
