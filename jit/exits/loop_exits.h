#pragma once

#include "jit/ir/unit.h"

// How a running loop drops a stale guess. Where the guess misses, the loop asks whether better code is ready:
//
//   miss:  if (count_miss type_of x) side_exit ...
//          call x.M()
//
// The continuation guesses again, at that call, from the samples that the counter has taken. It keeps the old guards
// in front of the new, since the code behind them may rest on their having failed.
namespace hunch::jit {

class Graph;

// Gives each CountMiss in a loop of at least that weight an exit, and removes those that are left with no counter.
// Returns whether it split any block. Needs weights.
bool place_loop_exits(Graph& graph, const Unit& unit, float least_loop_weight);

// For a graph that has just been thawed. Drops its counters, and if `exit` is a loop exit, leaves the stale calls for
// the inliner.
void reopen_guesses(Graph& graph, const vm::SideExit& exit);

void drop_failed_assumptions(Graph& graph);

}  // namespace hunch::jit
