#pragma once

#include <array>
#include <vector>

#include "vm/metadata/pe_file.h"

// Each function throws a BadImageFormat failure for a malformed PDB, and an Error for a file that cannot be read.
namespace hunch::runtime {

// What pairs a portable PDB with one build of an assembly: a GUID and a stamp.
using SymbolsId = std::array<uint8_t, 20>;

SymbolsId id_of_symbols(vm::Bytes symbols);

// The one that .NET would read: given with the assembly, beside it, or embedded in it. Empty if there is none. For an
// assembly that came from memory, it looks where the compiler wrote the PDB.
std::vector<uint8_t> find_symbols(const vm::PeFile& assembly);

}  // namespace hunch::runtime
