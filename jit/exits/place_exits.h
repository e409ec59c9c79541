#pragma once

#include <vector>

#include "jit/exits/choose_exits.h"
#include "jit/import/import.h"

namespace hunch::jit {

// One side exit, for reports.
struct ExitNote {
  vm::Method* method;  // Whose IL holds the guarded call or the branch.
  uint32_t il_offset;
  ExitReason reason;
  vm::Type* allocated;
  vm::SideExit* record;
  bool must_not_fail;  // So its continuation cannot wait to be compiled: see side_exit.h.
};

// Chooses and cuts side exits, and gives each its record in the runtime.
std::vector<ExitNote> place_exits(Graph& graph, const Unit& unit, ExitPolicy policy);

}  // namespace hunch::jit
