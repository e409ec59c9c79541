#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "vm/metadata/pe_file.h"

// Portable PDBs, as far as stack traces need them. Each function throws a BadImageFormat failure for a malformed one.
namespace hunch::pack {

// What pairs a PDB with one build of an assembly: a GUID and a stamp.
using SymbolsId = std::array<uint8_t, 20>;

SymbolsId id_of_symbols(vm::Bytes symbols);

// The one that .NET would read: beside the assembly, or else embedded in it. Empty if there is none.
std::vector<uint8_t> find_symbols(const vm::PeFile& assembly);

// The file names and line numbers of an assembly that has only these methods left, with their IL offsets unchanged.
std::vector<uint8_t> rewrite_symbols(vm::Bytes symbols, std::span<const vm::Token> methods);

}  // namespace hunch::pack
