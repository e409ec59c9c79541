#include "pack/rewrite/debug_directory.h"

namespace hunch::pack {

std::vector<DebugEntry> read_debug_directory(const vm::PeFile& file) {
  const auto number_at = [&](size_t offset) {
    vm::ByteReader reader(file.contents());
    reader.take(offset);
    return reader.read<uint32_t>();
  };
  // ECMA-335 II.25.2.
  constexpr size_t pe_offset_position = 0x3C;
  const size_t directory = number_at(pe_offset_position) + (file.is_64_bit() ? 136 : 120) + 8 * debug_directory_index;
  std::vector<DebugEntry> entries;
  if (number_at(directory) == 0) return entries;
  for (vm::ByteReader reader(file.at(number_at(directory), number_at(directory + 4))); !reader.at_end();)
    entries.push_back(reader.read<DebugEntry>());
  return entries;
}

}  // namespace hunch::pack
