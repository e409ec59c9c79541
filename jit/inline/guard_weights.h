#pragma once

#include <span>
#include <vector>

#include "jit/inline/guess.h"

namespace hunch::jit {

class Graph;

// How often the guards of each guess run for each call of the method, with all their copies. Needs weights.
std::vector<float> weigh_guards(const Graph& graph, std::span<const Guess> guesses);

}  // namespace hunch::jit
