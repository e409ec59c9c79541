#pragma once

#include <string>
#include <vector>

#include "runtime/symbols/find_symbols.h"
#include "vm/metadata/byte_reader.h"

namespace hunch::pack {

// An assembly's file has one section. The runtime's header comes first, and then its methods and data.
inline constexpr uint32_t first_code_address = 0x2000 + 80;

struct PeContents {
  vm::Bytes code_and_data;
  vm::Bytes resources;
  vm::Bytes metadata;
  vm::Token entry_point;
  std::string symbols_name;  // Of the PDB beside it, unless empty.
  runtime::SymbolsId symbols_id{};
};

// A file of IL alone, for any processor (ECMA-335 II.25).
std::vector<uint8_t> write_pe_file(const PeContents& contents);

}  // namespace hunch::pack
