#pragma once

#include <string_view>

#include "jit/passes/control_flow.h"

namespace hunch::jit {

enum class Edges : uint8_t { MayChange, Kept };

// What wraps each pass over one graph: dumping and, in checked mode, verification.
struct PassRunner {
  Graph& graph;
  bool dumps;  // Print the graph on stderr after each pass that changes it.
  mutable ControlFlow flow{graph};

  // Returns what the pass does: whether the graph changed.
  bool run(std::string_view name, bool (*pass)(Graph&), Edges edges = Edges::MayChange) const;
  // Such a pass tells `flow` itself.
  bool run(std::string_view name, bool (*pass)(Graph&, ControlFlow&)) const;
  // After a step that is not a pass, and that has changed the graph.
  void report(std::string_view name) const;

 private:
  void show_and_verify(std::string_view name) const;
};

}  // namespace hunch::jit

#define HUNCH_RUN_PASS(runner, pass, ...) (runner).run(#pass, pass __VA_OPT__(, ) __VA_ARGS__)
