#pragma once

namespace hunch::jit {

class Graph;

// Replaces a branch that goes both ways often, and only chooses between cheap values, with a Select for each value.
// A branch that nearly always goes one way stays, since the processor predicts it.
bool convert_to_selects(Graph& graph);

}  // namespace hunch::jit
