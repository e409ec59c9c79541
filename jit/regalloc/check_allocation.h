#pragma once

#include <string>

#include "jit/ir/graph.h"
#include "jit/regalloc/allocation.h"

namespace hunch::jit {

// Proves an allocation right, by running the graph on names in place of values.
//
// Each register and word of the frame holds a set of SSA values, all equal to its contents. A move copies a set, a
// definition or a clobber replaces one, an edge renames operands to phis, and a join keeps what is true on every way
// in. Each use must then find its value where the allocation says.
//
// A safepoint is a collection that moves everything: it keeps references only where the stack map reports them, so one
// that is left out is missed at its next use. And each place that the map reports must hold a live reference.
//
// Returns the first fault, or nothing if there is none.
std::string check_allocation(Graph& graph, const Allocation& allocation);

}  // namespace hunch::jit
