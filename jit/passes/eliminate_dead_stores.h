#pragma once

namespace hunch::jit {

class Graph;

// Removes a store that a later one in its block overwrites before anything could read it, and a store of zero into an
// object that is still as it was allocated, or into a slot that starts as zeros. Whatever may throw counts as a read,
// since a handler could look. Returns whether the graph changed.
bool eliminate_dead_stores(Graph& graph);

}  // namespace hunch::jit
