#pragma once

namespace hunch::jit {

class Graph;

// Removes the bounds checks of a hot counted loop whose indexes are linear in its counter. A test in front of the loop
// works out the first and the last index in 64 bits, where nothing wraps, and if either is out of range it goes to a
// copy that keeps the checks. So an exception still comes on the trip that earns it.
//
// Leaves values in slots, for `promote_slots`. Returns whether the graph changed.
bool predicate_loops(Graph& graph);

}  // namespace hunch::jit
