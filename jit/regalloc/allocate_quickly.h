#pragma once

#include <optional>

#include "jit/ir/graph.h"
#include "jit/regalloc/allocation.h"

namespace hunch::jit {

// Does what `allocate_registers` does, in a fraction of the time, for a graph like most of tier 0's: its variables are
// in slots, so nearly every value is used once, soon after it is made.
//
// No register outlives a block or a call. A value that another block needs is stored as soon as it is made, and a phi
// is in its home.
//
// Returns nothing, and leaves the graph as it was, if that has a vector, a tail call, or many values that cross blocks.
std::optional<Allocation> allocate_quickly(Graph& graph);

}  // namespace hunch::jit
