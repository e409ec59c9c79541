#include "runtime/symbols/pdb_tables.h"

#include <algorithm>

#include "vm/metadata/byte_writer.h"
#include "vm/metadata/metadata_root.h"
#include "vm/metadata/schema.h"

namespace hunch::runtime {
namespace {

constexpr uint32_t first_table = 0x30;

using RowCounts = std::array<uint32_t, 64>;

void read_row_counts(vm::ByteReader& reader, uint64_t present, RowCounts& counts) {
  for (size_t table = 0; table < counts.size(); table++) {
    if ((present >> table & 1) != 0) counts[table] = reader.read<uint32_t>();
  }
}

// It may be whatever can have an attribute, or one of five tables here.
uint8_t size_of_parent(const RowCounts& counts) {
  using enum PdbTables::Table;
  const auto& others = vm::schema::coded_tables[vm::schema::HasCustomAttribute - vm::schema::TypeDefOrRef];
  uint32_t most = 0;
  for (const vm::Table table : others.items) most = std::max(most, counts[static_cast<size_t>(table)]);
  for (const auto table : {Document, Scope, Variable, Constant, Imports})
    most = std::max(most, counts[first_table + table]);
  return most < 1U << (16 - PdbTables::parent_tag_bits) ? 2 : 4;
}

vm::ByteReader reader_at(vm::Bytes heap, size_t offset) {
  vm::ByteReader reader(heap);
  reader.take(offset);
  return reader;
}

}  // namespace

PdbTables::PdbTables(vm::Bytes pdb) {
  const vm::MetadataRoot root = vm::MetadataRoot::parse(pdb);
  strings_ = root.stream("#Strings");
  guids_ = root.stream("#GUID");
  blobs_ = root.stream("#Blob");
  RowCounts counts{};
  vm::ByteReader header = reader_at(root.stream("#Pdb"), 20);
  entry_point_ = header.read<vm::Token>();
  read_row_counts(header, header.read<uint64_t>(), counts);

  vm::ByteReader reader(root.stream("#~"));
  const uint8_t wide_heaps = reader.take(8)[6];
  const auto present = reader.read<uint64_t>();
  if (present % (uint64_t{1} << first_table) != 0) vm::fail_bad_image("the PDB has an assembly's tables");
  reader.take(8);
  read_row_counts(reader, present, counts);

  const auto size_if = [](bool is_wide) -> uint8_t { return is_wide ? 4 : 2; };
  const auto index = [&](Table table) { return size_if(counts[first_table + table] > UINT16_MAX); };
  const uint8_t text = vm::schema::column_size(vm::schema::Text, wide_heaps, {});
  const uint8_t guid = vm::schema::column_size(vm::schema::Guid, wide_heaps, {});
  const uint8_t blob = vm::schema::column_size(vm::schema::Blob, wide_heaps, {});
  const uint8_t method = size_if(counts[static_cast<size_t>(vm::Table::MethodDef)] > UINT16_MAX);
  const std::vector<uint8_t> columns[] = {{blob, guid, blob, guid},
                                          {index(Document), blob},
                                          {method, index(Imports), index(Variable), index(Constant), 4, 4},
                                          {2, 2, text},
                                          {text, blob},
                                          {index(Imports), blob},
                                          {method, method},
                                          {size_of_parent(counts), guid, blob}};
  for (size_t number = 0; number < tables_.size(); number++) {
    Layout& table = tables_[number] = {counts[first_table + number], {0}};
    for (const uint8_t size : columns[number]) table.column_offsets.push_back(table.column_offsets.back() + size);
    table.rows = reader.take(size_t{table.row_count} * table.column_offsets.back());
  }
}

uint32_t PdbTables::number(Column column, uint32_t row) const {
  const Layout& table = tables_[column.table];
  const std::vector<uint8_t>& offsets = table.column_offsets;
  vm::ByteReader cell = reader_at(table.rows, size_t{row - 1} * offsets.back() + offsets[column.index]);
  return offsets[column.index + 1] - offsets[column.index] == 2 ? cell.read<uint16_t>() : cell.read<uint32_t>();
}

std::string_view PdbTables::text(Column column, uint32_t row) const {
  const std::string_view rest = vm::as_text(reader_at(strings_, number(column, row)).rest());
  return rest.substr(0, rest.find('\0'));
}

vm::Bytes PdbTables::guid(Column column, uint32_t row) const {
  return reader_at(guids_, size_t{number(column, row) - 1} * 16).take(16);
}

vm::Bytes PdbTables::blob_at(uint32_t offset) const {
  if (offset == 0) return {};
  vm::ByteReader reader = reader_at(blobs_, offset);
  return reader.take(reader.compressed());
}

PdbTables::Rows PdbTables::find_all(Column column, uint32_t key) const {
  uint32_t first = 1;
  for (uint32_t end = row_count(column.table) + 1; first < end;) {
    const uint32_t middle = first + (end - first) / 2;
    if (number(column, middle) < key) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  uint32_t end = first;
  while (end <= row_count(column.table) && number(column, end) == key) end++;
  return {first, end};
}

PdbTables::Rows PdbTables::list(Column column, uint32_t row, Table listed) const {
  const uint32_t first = number(column, row);
  const uint32_t end = row < row_count(column.table) ? number(column, row + 1) : row_count(listed) + 1;
  return {first, first != 0 ? end : 0};
}

}  // namespace hunch::runtime
