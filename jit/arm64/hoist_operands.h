#pragma once

#include "jit/ir/graph.h"

namespace hunch::jit::arm64 {

// Keeps in a register, all through a hot loop, what its instructions cannot hold and would otherwise make on each trip:
// constants, such as the class that a guard expects, and the addresses of arrays' first elements.
//
// Folding would undo this, so it comes last. Returns whether the graph changed.
bool hoist_operands(Graph& graph);

}  // namespace hunch::jit::arm64
