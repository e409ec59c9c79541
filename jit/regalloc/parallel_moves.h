#pragma once

#include "base/arena_allocator.h"
#include "jit/regalloc/allocation.h"

namespace hunch::jit {

// Appends to `sequence` moves that, made one by one, do what those in `parallel` would do all at once. No two of those
// may have the same destination. Cycles go through a spare register. Empties `parallel`.
void sequence_moves(ScratchVector<Move>& parallel, ScratchVector<Move>& sequence);

}  // namespace hunch::jit
