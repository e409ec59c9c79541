#pragma once

#include <string>

#include "jit/ir/graph.h"

namespace hunch::jit {

// Checks the rules of graph.h and opcodes.h: the shape of blocks and edges, the types of operands, and that each
// value is defined on every path to its uses. Returns the first rule that is broken, or nothing if the graph is sound.
std::string verify(const Graph& graph);

}  // namespace hunch::jit
