#pragma once

#include <vector>

#include "jit/inline/guess.h"
#include "jit/inline/inline_policy.h"
#include "jit/ir/graph.h"

namespace hunch::jit {

// Makes a virtual or indirect call direct, if the graph proves its target.
bool devirtualize(Graph& graph, Instruction* call);

// Puts a direct call in front of a virtual one, if all the classes that have loaded agree on its target:
//
//   r = call x.M()   =>   if (assume x) r = call A.M(x)
//                         else r = call x.M()
//
// Appends to `guesses`, and returns the direct call, or null.
Instruction* assume_sole_target(Graph& graph, Instruction* call, std::vector<Guess>& guesses);

// Puts guards for the likely targets in front of a virtual or indirect call, each with a direct call behind it:
//
//   r = call x.M()   =>   if (type_of x == A) r = call A.M(x)
//                         else if (type_of x == B) r = call B.M(x)
//                         else r = call x.M()
//
// A delegate or function pointer is guarded on its Method*, which names one exact instantiation. Appends to `guesses`,
// and returns the new direct calls.
std::vector<Instruction*> guard_likely_targets(Graph& graph, Instruction* call, const GuessPolicy& policy,
                                               const InlinePolicy& inline_policy, std::vector<Guess>& guesses);

}  // namespace hunch::jit
