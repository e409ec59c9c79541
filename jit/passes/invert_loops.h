#pragma once

namespace hunch::jit {

class Graph;

// Moves the test of a `while` loop to its bottom, by copying the test in front of the loop. A trip then takes one
// branch, and the start of the body is sure to run, so `hoist_invariants` can lift checks out of it.
//
// Needs weights, and `promote_slots` afterwards.
bool invert_loops(Graph& graph);

}  // namespace hunch::jit
