#pragma once

namespace hunch::jit {

class ControlFlow;
class Graph;

// Rearranges a hash that a loop carries from trip to trip, so that each waits for two instructions and not three:
//
//   h * 31 + c  =>  (h << 5) + (c - h)
//
// That takes any factor next to a power of two. Needs `eliminate_dead_code` afterwards.
bool shorten_recurrences(Graph& graph, ControlFlow& flow);

}  // namespace hunch::jit
