#pragma once

#include <span>
#include <vector>

#include "jit/ir/graph.h"

namespace hunch::jit {

// Runs a graph of integers and references, as the meaning against which passes are checked.
//
// Returns what an observer could see: each call with its arguments, then the result or the exception. A call reads
// and changes what its arguments point at, and sometimes throws; one that yields a reference makes up an Animal or
// null. Throws std::out_of_range for an access outside any object or slot, or if the graph does not finish.
//
// A side exit goes on in the continuation of its number.
std::vector<int64_t> interpret(const Graph& graph, std::span<const int64_t> arguments,
                               std::span<const std::unique_ptr<Graph>> continuations = {});

}  // namespace hunch::jit
