#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace hunch::jit {

class Graph;

// A graph as about 15 bytes for each instruction, which outlive its arena. They hold addresses of the runtime's
// records, so they mean nothing to another process. Weights, observations and filters are not kept.
std::vector<uint8_t> freeze(const Graph& graph);

// Fills an empty graph.
void thaw(Graph& graph, std::span<const uint8_t> frozen);

}  // namespace hunch::jit
