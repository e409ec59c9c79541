#include "runtime/symbols/find_symbols.h"

#include <bit>

#include "base/files.h"
#include "base/inflate.h"
#include "vm/metadata/byte_writer.h"
#include "vm/metadata/debug_directory.h"
#include "vm/metadata/metadata_root.h"

namespace hunch::runtime {
namespace {

using namespace vm;

std::vector<uint8_t> read_beside(const PeFile& assembly, const DebugEntry& entry) {
  ByteReader reader(assembly.at(entry.address, entry.size));
  const auto header = reader.read<CodeViewHeader>();
  std::string path(as_text(reader.rest()).substr(0, as_text(reader.rest()).find('\0')));
  if (const std::string& home = assembly.path(); !home.empty())
    path.replace(0, path.find_last_of("/\\") + 1, home, 0, home.rfind('/') + 1);
  if (!file_exists(path)) return {};
  std::vector<uint8_t> symbols = read_file(path);
  return id_of_symbols(symbols) == std::bit_cast<SymbolsId>(SplitSymbolsId{header.guid, entry.stamp})
             ? symbols
             : std::vector<uint8_t>();
}

std::vector<uint8_t> read_embedded(const PeFile& assembly, const DebugEntry& entry) {
  ByteReader reader(assembly.at(entry.address, entry.size));
  reader.take(4);  // "MPDB"
  const auto size = reader.read<uint32_t>();
  if (size > entry.size * best_ratio_of_deflate) fail_bad_image("the embedded PDB is damaged");
  std::vector<uint8_t> symbols(size);
  if (!inflate_exactly(reader.rest(), symbols)) fail_bad_image("the embedded PDB is damaged");
  return symbols;
}

}  // namespace

SymbolsId id_of_symbols(Bytes symbols) {
  return ByteReader(MetadataRoot::parse(symbols).stream("#Pdb")).read<SymbolsId>();
}

std::vector<uint8_t> find_symbols(const PeFile& assembly) {
  std::vector<uint8_t> symbols(assembly.symbols().begin(), assembly.symbols().end());
  for (ByteReader entries(assembly.debug_directory()); symbols.empty() && !entries.at_end();) {
    const auto entry = entries.read<DebugEntry>();
    if (entry.names_portable_symbols()) symbols = read_beside(assembly, entry);
    if (entry.type == DebugEntry::EmbeddedSymbols) symbols = read_embedded(assembly, entry);
  }
  return symbols;
}

}  // namespace hunch::runtime
