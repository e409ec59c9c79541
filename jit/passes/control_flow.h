#pragma once

#include <optional>

#include "jit/analysis/loops.h"

namespace hunch::jit {

// What is known of a graph's edges, kept from one pass to the next. Each part is worked out when it is first asked for.
// Whoever changes an edge or a block's region must say so, which ends the life of what it was given.
class ControlFlow {
 public:
  explicit ControlFlow(Graph& graph) : graph_(graph) {}

  // As `remove_unreachable_blocks`, unless that has been done.
  bool order_blocks();
  const Dominators& dominators();
  const Loops& loops();

  void note_change();
  // For a change that leaves `graph.blocks` all reachable and in reverse postorder.
  void note_change_in_order();

  // Whether what is kept agrees with the graph, for checked mode.
  bool is_current() const;

 private:
  Graph& graph_;
  bool is_ordered_ = false;
  std::optional<Dominators> dominators_;
  std::optional<Loops> loops_;
};

}  // namespace hunch::jit
