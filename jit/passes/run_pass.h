#pragma once

#include <string_view>

#include "jit/ir/graph.h"

namespace hunch::jit {

// What wraps each pass over one graph: dumping and, in debug builds, verification.
struct PassRunner {
  Graph& graph;
  bool dumps;  // Print the graph on stderr after each pass that changes it.

  // Returns what the pass does: whether the graph changed.
  bool run(std::string_view name, bool (*pass)(Graph&)) const;
  // For a step that is not a plain pass.
  void report(std::string_view name) const;
};

}  // namespace hunch::jit

#define HUNCH_RUN_PASS(runner, pass) (runner).run(#pass, pass)
