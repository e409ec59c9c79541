#pragma once

namespace hunch::jit {

class Graph;

// Removes every poll but the one in the entry block, so that they hinder no other pass. `place_polls` must follow.
// A poll that may abort stays too, if a finally with work to do would otherwise miss that.
bool remove_polls(Graph& graph);

// Makes sure that a thread cannot run for long without a poll: each cycle gets one, and the entry keeps its own if
// the method makes a managed call, and so might recurse. If such calls are few and rare, they poll in its place.
//
// A small innermost loop that counts towards a limit runs in strips (see loop_strips.h), unless it is sure to be short.
// A call in it could take any time, so a rare one gets a poll of its own and a usual one makes the loop poll after all.
//
// A loop that seldom goes round polls only when it does. But if it makes more trips in all than the loop around it, one
// poll at its header serves both, and the outer loop polls only on the ways past it.
//
// Needs weights.
bool place_polls(Graph& graph);

}  // namespace hunch::jit
