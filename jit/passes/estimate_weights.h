#pragma once

namespace hunch::jit {

class ControlFlow;
class Graph;

// Sets each block's weight from the probabilities of the edges. A way that ends in a throw gets a probability of
// zero, as do landing pads, and where nothing is known of a branch that leaves a loop, the loop is taken to go on.
//
// Weights are advice, so this reports no change.
bool estimate_weights(Graph& graph, ControlFlow& flow);

}  // namespace hunch::jit
