#pragma once

#include <span>

#include "jit/inline/guess.h"

namespace hunch::jit {

class Graph;

// Tells each awaited guess whose target was inlined what the optimised graph has left of its asynchrony.
void note_await_costs(const Graph& graph, std::span<Guess> guesses);

}  // namespace hunch::jit
