#pragma once

#include "jit/ir/graph.h"
#include "jit/regalloc/allocation.h"

namespace hunch::jit {

// Gives every operand and result a register, in one pass along the layout.
//
// The pass carries a picture of the registers forward. When it runs out, it evicts the value whose next use is
// farthest away, and only then stores it, on that path alone. Each edge ends with the moves that make its picture match
// the target's. Cold blocks come last, when the warm ones have settled theirs, so the call behind a failed guess saves
// and restores what it must and costs the hot path nothing. The same picture gives the stack maps.
//
// A value that a landing pad needs is stored as soon as it is made, and a pad starts with empty registers. If other
// values turn out to be stored more often than they are made, as around a rare call in a loop, a second pass treats
// them in the same way.
//
// `uses_callee_saved` is off in tier 0, where few values outlive a call. That tries `allocate_quickly` first.
Allocation allocate_registers(Graph& graph, bool uses_callee_saved);

}  // namespace hunch::jit
