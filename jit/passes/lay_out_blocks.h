#pragma once

namespace hunch::jit {

class Graph;

// Puts the blocks in their final order. Each is followed by its likeliest successor where it can be, the blocks of a
// loop stay together, and those reached only by rare edges or by exceptions come last and are marked cold.
//
// Needs weights.
bool lay_out_blocks(Graph& graph);

}  // namespace hunch::jit
