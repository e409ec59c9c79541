#pragma once

namespace hunch::jit {

class Graph;

// Copies the first trip of a hot loop in front of it, if every trip repeats some invariant load, check or guard. The
// copy then dominates the loop, so `number_values` and `apply_facts` remove the repeats. Nothing runs that would not
// have run, which makes this safe where hoisting is not.
//
// Needs weights, and `promote_slots` afterwards.
bool peel_loops(Graph& graph);

}  // namespace hunch::jit
