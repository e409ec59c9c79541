#pragma once

#include <vector>

#include "jit/ir/graph.h"
#include "jit/policy/exit_policy.h"

namespace hunch::jit {

enum class ExitReason : uint8_t {
  Allocation,  // Only this way does a new object escape.
  Variable,    // Only this way does the address of a hot variable.
  Loop,        // Only this way does a loop, too large to split, make a call.
  Stress,
};

// An edge that is to become a side exit.
struct ExitChoice {
  Block* from;
  size_t successor_index;
  ExitReason reason;
  vm::Type* allocated;  // For an Allocation.
};

// Not with a filter or a tail call, since both depend on which frame they run in.
bool can_have_exits(const Graph& graph);

// Picks the unseen edges whose paths, by rejoining, spoil the usual one. Leaving out any other path would gain little,
// and a wrong bet costs two more compilations. Needs weights.
std::vector<ExitChoice> choose_exits(const Graph& graph, ExitPolicy policy);

}  // namespace hunch::jit
