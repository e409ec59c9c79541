#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "vm/metadata/columns.h"

namespace hunch::vm {

struct QualifiedName {
  std::string_view namespace_name;
  std::string_view name;
  bool operator==(const QualifiedName&) const = default;
};

// The tables and heaps of one module, read in place. Opening them costs the same whatever their size, because each
// read is checked when it happens: one out of bounds throws a BadImageFormat failure. Every text is followed by a NUL.
class Metadata {
 public:
  explicit Metadata(Bytes contents);

  uint32_t row_count(Table table) const { return tables_[static_cast<size_t>(table)].row_count; }
  TokenRange rows(Table table) const { return {make_token(table, 1), make_token(table, row_count(table) + 1)}; }
  bool is_valid(Token token) const;
  uint32_t stream_version() const { return stream_version_; }
  std::string_view runtime_version() const { return runtime_version_; }

  uint32_t get(NumberColumn column, Token row) const;
  std::string_view get(TextColumn column, Token row) const;
  Bytes get(BlobColumn column, Token row) const;

  // Whether the cell holds `text`. Cheaper than `get`, for searches.
  bool equals(TextColumn column, Token row, std::string_view text) const;

  // The run of rows that `row` owns through a list column, and the reverse.
  TokenRange list(NumberColumn column, Token row) const;
  Token list_owner(NumberColumn column, Token member) const;

  // The rows in which `column`, by which its table is sorted, refers to `key`.
  TokenRange find_all(NumberColumn column, Token key) const;

  // The first row in which `column` refers to `key`, or 0. The table need not be sorted.
  Token find(NumberColumn column, Token key) const;

  Bytes guid(uint32_t index) const;
  Bytes user_string(Token token) const;  // UTF-16, not aligned.

  QualifiedName type_name(Token definition_or_reference) const;
  Token enclosing_type(Token definition) const;  // 0 unless the type is nested.

  // The arguments of the custom attribute of that class on `parent`, from the prolog on.
  std::optional<Bytes> find_attribute(Token parent, QualifiedName attribute_class) const;

 private:
  static constexpr size_t max_columns = 9;

  struct ColumnLayout {
    uint8_t offset;
    uint8_t size;
    uint8_t kind;
  };

  struct TableLayout {
    const uint8_t* rows;
    uint32_t row_count;
    uint32_t row_size;
    std::array<ColumnLayout, max_columns> columns;
  };

  void parse_tables(Bytes stream);
  uint8_t column_size(uint8_t kind, uint8_t heap_sizes) const;
  const ColumnLayout& layout_of(NumberColumn column) const;
  uint32_t cell(Table table, uint8_t column, Token row) const;
  uint32_t count_rows_below(NumberColumn column, uint32_t value) const;

  std::array<TableLayout, table_count> tables_{};
  Bytes strings_;
  Bytes blobs_;
  Bytes guids_;
  Bytes user_strings_;
  std::string_view runtime_version_ = "v4.0.30319";
  uint64_t sorted_tables_ = 0;
  uint32_t stream_version_ = 0;
};

}  // namespace hunch::vm
