#pragma once

namespace hunch::jit {

class Graph;

// Repeats the body of a very small loop that makes many trips, so that it jumps back less often. Each copy keeps its
// exits, so the loop need not be counted.
//
// Leaves values in slots, for `promote_slots`. Returns whether the graph changed.
bool unroll_loops(Graph& graph);

}  // namespace hunch::jit
