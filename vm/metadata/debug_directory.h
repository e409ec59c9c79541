#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// The part of a PE file that leads to its PDB.
namespace hunch::vm {

struct DebugEntry {
  enum Type : uint32_t { CodeView = 2, EmbeddedSymbols = 17 };
  static constexpr uint16_t portable_version = 0x504D;

  uint32_t characteristics = 0;
  uint32_t stamp = 0;
  uint16_t major_version = 0x100;
  uint16_t minor_version = portable_version;
  Type type = CodeView;
  uint32_t size = 0;
  uint32_t address = 0;
  uint32_t offset_in_file = 0;

  bool names_portable_symbols() const { return type == CodeView && minor_version == portable_version; }
};

// What a CodeView entry points at. The PDB's path follows.
struct CodeViewHeader {
  std::array<char, 4> signature = {'R', 'S', 'D', 'S'};
  std::array<uint8_t, 16> guid;
  uint32_t age = 1;
};

// A PDB's identity, as those two share it out.
struct SplitSymbolsId {
  std::array<uint8_t, 16> guid;
  uint32_t stamp;
};

inline constexpr size_t debug_directory_index = 6;

}  // namespace hunch::vm
