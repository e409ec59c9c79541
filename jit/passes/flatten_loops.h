#pragma once

namespace hunch::jit {

class ControlFlow;
class Graph;

// Replaces a loop that makes a few trips, whose number is known, with that many copies of its body. Its counter is a
// constant in each, so tests of it fold, and a short array or a vector that it indexes may stay in registers.
//
// Changes one loop in each run. Needs weights, and `promote_slots` and `simplify_flow` afterwards, which remove the
// tests and what is left of the loop.
bool flatten_loops(Graph& graph, ControlFlow& flow);

}  // namespace hunch::jit
