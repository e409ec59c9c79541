#include "pack/rewrite/symbols.h"

#include <bit>

#include "runtime/symbols/find_symbols.h"
#include "vm/loader/intern_table.h"
#include "vm/metadata/byte_writer.h"
#include "vm/metadata/metadata_root.h"
#include "vm/metadata/schema.h"

namespace hunch::pack {
namespace {

using namespace vm;

// The PDB's first two tables. The second has a row for each MethodDef, and the others are only for debuggers.
constexpr uint64_t document_table = uint64_t{1} << 0x30;
constexpr uint64_t method_table = uint64_t{1} << 0x31;

std::vector<uint8_t> rewrite_tables(Bytes tables, std::span<const Token> methods) {
  ByteReader reader(tables);
  const Bytes header = reader.take(8);
  const auto present = reader.read<uint64_t>();
  reader.take(8);
  if (present % document_table != 0) fail_bad_image("the PDB has an assembly's tables");
  const uint32_t document_count = (present & document_table) != 0 ? reader.read<uint32_t>() : 0;
  const uint32_t method_count = (present & method_table) != 0 ? reader.read<uint32_t>() : 0;
  reader.take(sizeof(uint32_t) * std::popcount(present & ~(document_table | method_table)));

  const size_t blob_size = schema::column_size(schema::Blob, header[6], {});
  const size_t guid_size = schema::column_size(schema::Guid, header[6], {});
  const size_t row_size = (document_count > 0xFFFF ? 4 : 2) + blob_size;
  const Bytes documents = reader.take(2 * (blob_size + guid_size) * document_count);
  const Bytes rows = reader.take(row_size * method_count);

  ByteWriter result;
  result.append(header);
  result.write(std::array<uint64_t, 2>{document_table | method_table, 0});
  result.write(std::array{document_count, static_cast<uint32_t>(methods.size())});
  result.append(documents);
  const std::vector<uint8_t> no_lines(row_size);
  for (const Token method : methods)
    result.append(row_of(method) <= method_count ? rows.subspan((row_of(method) - 1) * row_size, row_size) : no_lines);
  result.pad_to(4);
  return result.take();
}

}  // namespace

std::vector<uint8_t> rewrite_symbols(Bytes symbols, std::span<const Token> methods) {
  MetadataRoot root = MetadataRoot::parse(symbols);
  const std::vector<uint8_t> tables = rewrite_tables(root.stream("#~"), methods);

  // A new identity, so that the original PDB is never taken for this one.
  ByteWriter header;
  header.write(runtime::id_of_symbols(symbols));
  header.overwrite(0, hash_name(as_text(tables)));
  header.write<Token>(0);     // The entry point.
  header.write<uint64_t>(0);  // The assembly's tables that it refers to.

  for (MetadataRoot::Stream& stream : root.streams) {
    if (stream.name == "#~") stream.contents = tables;
    if (stream.name == "#Pdb") stream.contents = header.bytes();
  }
  return root.encode();
}

}  // namespace hunch::pack
