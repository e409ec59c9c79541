#pragma once

namespace hunch::jit {

class Graph;

// Gives a hot loop a fast version without its rare paths, such as the real call behind a guard that has never missed.
// A rare edge of the fast version leads into the original loop, which finishes the run and never comes back.
//
// With no unknown call on the way around, loads stay known, and with no join after a guard, its outcome does. So
// `hoist_invariants` and `peel_loops` can then take both out of the fast version.
//
// Needs weights, and `promote_slots` afterwards.
bool split_loops(Graph& graph);

}  // namespace hunch::jit
