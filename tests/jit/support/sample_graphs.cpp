#include "tests/jit/support/sample_graphs.h"

#include <stdexcept>

namespace hunch::jit {

std::unique_ptr<Graph> parse_sample(std::string_view text) {
  Result<std::unique_ptr<Graph>> graph = parse(text, &find_sample);
  if (!graph) throw std::invalid_argument(graph.error().reason);
  return std::move(*graph);
}

}  // namespace hunch::jit
