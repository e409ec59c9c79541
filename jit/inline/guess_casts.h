#pragma once

#include <vector>

#include "jit/inline/guess.h"
#include "jit/ir/graph.h"

namespace hunch::jit {

// Puts a guard for the likeliest class in front of a TryCast or a CheckCast, which otherwise searches a table:
//
//   r = x as I   =>   r = x == null ? null : type_of x == A ? x : x as I
//
// Later casts and calls on that path then know the class too. Appends to `guesses`, and returns whether it guessed.
bool guard_likely_class(Graph& graph, Instruction* cast, ExitPolicy exits, std::vector<Guess>& guesses);

}  // namespace hunch::jit
