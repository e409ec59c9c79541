#pragma once

#include <string>
#include <vector>

#include "jit/codegen/relocation.h"
#include "jit/ir/graph.h"
#include "jit/ir/unit.h"

namespace hunch::jit {

struct GeneratedCode {
  const vm::Code* code;
  std::vector<Relocation> relocations;  // If the graph is relocatable.
  std::string listing;
  uint32_t il_size_in_bytes;
  bool is_copy;  // See stencils.h.
};

// Allocates registers for a lowered graph, emits it, and adds it to the code space with the tables that the collector
// and the unwinder read. `variables` is what import_unit returned.
GeneratedCode generate_code(Graph& graph, const Unit& unit, std::span<Slot* const> variables, bool lists);

}  // namespace hunch::jit
