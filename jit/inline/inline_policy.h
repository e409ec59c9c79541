#pragma once

#include <string_view>

#include "jit/ir/graph.h"

namespace hunch::jit {

struct InlineVerdict {
  bool inlines;
  std::string_view reason;
  bool never_returns = false;
  bool is_trivial = false;  // The body is about as small as the call, so hotness does not matter.
};

// Weighs a direct call: the callee's size against how often the call runs and how large the graph has grown.
InlineVerdict judge_inlining(Graph& graph, const Instruction* call, float weight, uint32_t graph_size);

}  // namespace hunch::jit
