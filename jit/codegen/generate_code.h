#pragma once

#include <string>

#include "jit/import/import.h"

namespace hunch::jit {

// Allocates registers for a lowered graph, emits it, and adds it to the code space with the tables that the collector
// and the unwinder read. `variables` is what import_unit returned. Writes the assembly text to `listing`, if given.
const vm::Code* generate_code(Graph& graph, const Unit& unit, std::span<Slot* const> variables, std::string* listing);

}  // namespace hunch::jit
