#pragma once

namespace hunch::jit {

class Graph;

// Drops the write barrier from stores into an object that was just allocated. It is young until something collects.
//
// Must come after every pass that adds or moves an instruction that collects.
bool remove_barriers(Graph& graph);

}  // namespace hunch::jit
