#pragma once

namespace hunch::jit {

class ControlFlow;
class Graph;

// Where the way into a small block already decides the branch that ends it, gives that way its own copy of the block.
// This undoes the `bool` that an inlined predicate returns, and the join between two guards on one object. A way that
// brings the outcome of a comparison gets a copy too, in which the branch makes that comparison itself.
//
// Leaves the headers of loops alone. Needs `promote_slots` and `simplify_flow` afterwards.
bool thread_jumps(Graph& graph, ControlFlow& flow);

}  // namespace hunch::jit
