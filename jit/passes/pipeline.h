#pragma once

#include "jit/passes/run_pass.h"

namespace hunch::jit {

// Tier 1 cleans up after each round of inlining, so that the next round sees known classes and targets as constants,
// and every block has its weight.
void simplify(const PassRunner& runner);

// The rest of tier 1, from the end of inlining to the final order of the blocks.
void optimize(const PassRunner& runner);

}  // namespace hunch::jit
