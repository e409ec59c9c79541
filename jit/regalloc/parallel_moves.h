#pragma once

#include <vector>

#include "jit/regalloc/allocation.h"

namespace hunch::jit {

// Appends to `sequence` moves that, made one by one, do what those in `parallel` would do all at once. No two of those
// may have the same destination. Cycles go through a spare register. Empties `parallel`.
void sequence_moves(std::vector<Move>& parallel, std::vector<Move>& sequence);

}  // namespace hunch::jit
