#pragma once

#include <span>
#include <vector>

#include "vm/metadata/byte_reader.h"

namespace hunch::pack {

// The portable PDB of an assembly that has only these methods left, with their IL offsets unchanged. It has the file
// names and line numbers, which is all that stack traces need. Throws a BadImageFormat failure for a malformed one.
std::vector<uint8_t> rewrite_symbols(vm::Bytes symbols, std::span<const vm::Token> methods);

}  // namespace hunch::pack
