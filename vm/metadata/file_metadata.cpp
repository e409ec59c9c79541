#include "vm/metadata/file_metadata.h"

#include <algorithm>
#include <cstring>

#include "vm/metadata/metadata_root.h"
#include "vm/metadata/schema.h"

namespace hunch::vm {
namespace {

using schema::encode_reference;
using schema::tables_named_by;
using schema::tag_bits;

constexpr size_t guid_size = 16;

Token decode_reference(uint8_t kind, uint32_t value) {
  uint32_t row = value;
  auto table = static_cast<Table>(kind);
  if (schema::is_coded(kind)) {
    const uint32_t tag = value & ((1U << tag_bits(kind)) - 1);
    if (tag >= tables_named_by(kind).size) fail_bad_image("a coded index names no table");
    table = tables_named_by(kind).items[tag];
    row = value >> tag_bits(kind);
  }
  if (row != row_of(row)) fail_bad_image("a row number is too large");
  return make_token(table, row);
}

Bytes read_blob(Bytes heap, uint32_t offset) {
  if (offset == 0) return {};
  ByteReader reader(heap);
  reader.take(offset);
  return reader.take(reader.compressed());
}

uint32_t read_cell(const uint8_t* bytes, uint8_t size) {
  uint16_t halves[2] = {};
  std::memcpy(&halves[0], bytes, 2);
  if (size == 4) std::memcpy(&halves[1], bytes + 2, 2);
  return halves[0] | uint32_t{halves[1]} << 16;
}

}  // namespace

FileMetadata::FileMetadata(const PeFile& file) : file_(file) {
  const MetadataRoot root = MetadataRoot::parse(file.metadata());
  runtime_version_ = root.version;
  strings_ = root.stream("#Strings");
  blobs_ = root.stream("#Blob");
  guids_ = root.stream("#GUID");
  user_strings_ = root.stream("#US");
  const Bytes tables = root.stream(root.stream("#~").empty() ? "#-" : "#~");
  if (tables.empty()) fail_bad_image("the metadata has no tables");
  // With a NUL at the heap's end, every text that starts inside the heap also ends there.
  if (strings_.empty() || strings_.back() != 0) fail_bad_image("the heap of names is not terminated");
  parse_tables(tables);
}

void FileMetadata::parse_tables(Bytes stream) {
  ByteReader reader(stream);
  reader.take(4);
  stream_version_ = reader.byte() << 16;
  stream_version_ |= reader.byte();
  const uint8_t heap_sizes = reader.byte();
  reader.take(1);
  const auto present = reader.read<uint64_t>();
  sorted_tables_ = reader.read<uint64_t>();
  if (present >> table_count != 0) fail_bad_image("the metadata has an unknown table");

  schema::RowCounts counts{};
  for (uint32_t table = 0; table < table_count; ++table) {
    if ((present >> table & 1) != 0) tables_[table].row_count = counts[table] = reader.read<uint32_t>();
    if (tables_[table].row_count >= row_of(~0U)) fail_bad_image("a metadata table has too many rows");
  }
  if ((heap_sizes & schema::extra_data) != 0) reader.take(4);
  for (const Table table : {Table::FieldPtr, Table::MethodPtr, Table::ParamPtr, Table::EventPtr, Table::PropertyPtr}) {
    if (row_count(table) != 0) fail_bad_image("metadata with indirection tables is not supported");
  }

  for (uint32_t table = 0; table < table_count; ++table) {
    TableLayout& layout = tables_[table];
    for (uint32_t i = 0; i < schema::table_columns[table].size; ++i) {
      const uint8_t kind = schema::table_columns[table].items[i];
      layout.columns[i] = {static_cast<uint8_t>(layout.row_size), schema::column_size(kind, heap_sizes, counts), kind};
      layout.row_size += layout.columns[i].size;
    }
    layout.rows = reader.take(size_t{layout.row_size} * layout.row_count).data();
  }
}

bool FileMetadata::is_valid(Token token) const {
  if (table_of(token) == Table::UserString) return row_of(token) != 0 && row_of(token) < user_strings_.size();
  return token >> 24 < table_count && row_of(token) - 1 < row_count(table_of(token));
}

const FileMetadata::ColumnLayout& FileMetadata::layout_of(NumberColumn column) const {
  return tables_[static_cast<size_t>(column.table)].columns[column.index];
}

inline uint32_t FileMetadata::cell(Table table, uint8_t column, Token row) const {
  const TableLayout& layout = tables_[static_cast<size_t>(table)];
  const uint32_t index = row - make_token(table, 1);  // Out of range for a token of another table too.
  if (index >= layout.row_count) fail_invalid_token(row);
  const ColumnLayout& place = layout.columns[column];
  return read_cell(layout.rows + size_t{index} * layout.row_size + place.offset, place.size);
}

uint32_t FileMetadata::get(NumberColumn column, Token row) const {
  const uint32_t value = cell(column.table, column.index, row);
  const uint8_t kind = layout_of(column).kind;
  return schema::is_row(kind) || schema::is_coded(kind) ? decode_reference(kind, value) : value;
}

std::string_view FileMetadata::get(TextColumn column, Token row) const {
  const uint32_t offset = cell(column.table, column.index, row);
  if (offset >= strings_.size()) fail_bad_image("a name lies outside its heap");
  return reinterpret_cast<const char*>(strings_.data() + offset);
}

Bytes FileMetadata::get(BlobColumn column, Token row) const {
  return read_blob(blobs_, cell(column.table, column.index, row));
}

bool FileMetadata::equals(TextColumn column, Token row, std::string_view text) const {
  const size_t offset = cell(column.table, column.index, row);
  return offset + text.size() < strings_.size() && strings_[offset + text.size()] == 0 &&
         std::string_view(reinterpret_cast<const char*>(strings_.data() + offset), text.size()) == text;
}

TokenRange FileMetadata::list(NumberColumn column, Token row) const {
  const Token first = get(column, row);
  const Token table_end = make_token(table_of(first), row_count(table_of(first)) + 1);
  const Token limit = row_of(row) == row_count(column.table) ? table_end : get(column, row + 1);
  if (first == limit || row_of(table_end) == 1) return {};
  if (row_of(first) == 0 || first > limit || limit > table_end) fail_bad_image("a list of members is out of order");
  return {first, limit - first};
}

uint32_t FileMetadata::count_rows_below(NumberColumn column, uint32_t value) const {
  const TableLayout& table = tables_[static_cast<size_t>(column.table)];
  const ColumnLayout place = layout_of(column);
  const auto cell_at = [&](size_t index) { return table.rows + index * table.row_size + place.offset; };
  const auto is_below = [&](size_t index) { return read_cell(cell_at(index), place.size) < value; };
  if (table.row_count == 0) return 0;
  // Written without a branch on the comparison, which would be mispredicted half the time.
  uint32_t low = 0;
  for (uint32_t count = table.row_count; count > 1; count -= count / 2) {
    __builtin_prefetch(cell_at(low + count / 4));
    __builtin_prefetch(cell_at(low + count / 2 + count / 4));
    low += is_below(low + count / 2) * (count / 2);
  }
  return low + (is_below(low) ? 1 : 0);
}

Token FileMetadata::list_owner(NumberColumn column, Token member) const {
  const Token owner = make_token(column.table, count_rows_below(column, row_of(member) + 1));
  if (row_of(owner) == 0 || !list(column, owner).contains(member)) fail_invalid_token(member);
  return owner;
}

TokenRange FileMetadata::find_all(NumberColumn column, Token key) const {
  const std::optional<uint32_t> value = encode_reference(layout_of(column).kind, key);
  if (!value) return {};
  const Token first = make_token(column.table, count_rows_below(column, *value) + 1);
  const Token table_end = make_token(column.table, row_count(column.table) + 1);
  Token limit = first;
  while (limit < table_end && cell(column.table, column.index, limit) == *value) ++limit;
  return {first, limit - first};
}

Token FileMetadata::find(NumberColumn column, Token key) const {
  if ((sorted_tables_ >> static_cast<uint32_t>(column.table) & 1) != 0) {
    const TokenRange found = find_all(column, key);
    return found.empty() ? 0 : found[0];
  }
  const std::optional<uint32_t> value = encode_reference(layout_of(column).kind, key);
  for (const Token row : rows(column.table)) {
    if (cell(column.table, column.index, row) == value) return row;
  }
  return 0;
}

Bytes FileMetadata::version_id() const {
  const uint32_t index = get(column::module_guid, make_token(Table::Module, 1));
  ByteReader reader(guids_);
  reader.take(size_t{index - 1} * guid_size);
  return reader.take(guid_size);
}

Bytes FileMetadata::user_string(Token token) const {
  if (table_of(token) != Table::UserString || !is_valid(token)) fail_invalid_token(token);
  const Bytes blob = read_blob(user_strings_, row_of(token));
  return blob.first(blob.size() & ~size_t{1});  // A flag byte follows the text.
}

}  // namespace hunch::vm
