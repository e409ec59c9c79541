#pragma once

namespace hunch::jit {

class Graph;

// Removes each instruction that has no effect and whose value nothing needs, cycles of phis included.
bool eliminate_dead_code(Graph& graph);

}  // namespace hunch::jit
