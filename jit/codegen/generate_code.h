#pragma once

#include <string>
#include <vector>

#include "jit/codegen/code_origins.h"
#include "jit/codegen/patchable.h"
#include "jit/codegen/relocation.h"
#include "jit/ir/graph.h"
#include "jit/ir/unit.h"

namespace hunch::jit {

struct CodeOptions {
  bool lists = false;
  bool makes_direct_calls = false;
};

struct GeneratedCode {
  const vm::Code* code;
  std::vector<Relocation> relocations;  // If the graph is relocatable.
  std::string listing;
  uint32_t il_size_in_bytes;
  bool is_copy;                            // See stencils.h.
  std::vector<DirectCall> direct_calls{};  // They must be aimed before the code runs.
  CodeOrigins origins{};
};

// Allocates registers for a lowered graph, emits it, and adds it to the code space with the tables that the collector
// and the unwinder read. `variables` is what import_unit returned.
GeneratedCode generate_code(Graph& graph, const Unit& unit, std::span<Slot* const> variables, CodeOptions options);

}  // namespace hunch::jit
