#pragma once

namespace hunch::jit {

class Graph;

// Gives `counter * invariant` in a counted loop a counter of its own, which an addition steps. Both wrap alike.
// Returns whether the graph changed.
bool reduce_strength(Graph& graph);

}  // namespace hunch::jit
