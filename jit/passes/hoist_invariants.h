#pragma once

namespace hunch::jit {

class Graph;

// Moves out of each loop the instructions that give the same result on every trip.
//
// Pure arithmetic and loads of statics may come from any block that usually runs. Anything that relies on a check, or
// is one, comes only from the start of the header, where it is sure to run before any effect that it would overtake.
// `peel_loops` deals with the rest.
//
// Needs weights.
bool hoist_invariants(Graph& graph);

}  // namespace hunch::jit
