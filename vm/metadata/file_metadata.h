#pragma once

#include <array>

#include "vm/metadata/metadata.h"
#include "vm/metadata/pe_file.h"

namespace hunch::vm {

// Metadata read in place. Opening it costs the same whatever its size, because each read is checked when it happens.
class FileMetadata final : public Metadata {
 public:
  explicit FileMetadata(const PeFile& file);

  uint32_t row_count(Table table) const override { return tables_[static_cast<size_t>(table)].row_count; }
  bool is_valid(Token token) const override;
  bool is_complete(Token) const override { return true; }
  uint32_t get(NumberColumn column, Token row) const override;
  std::string_view get(TextColumn column, Token row) const override;
  Bytes get(BlobColumn column, Token row) const override;
  bool equals(TextColumn column, Token row, std::string_view text) const override;
  TokenRange list(NumberColumn column, Token row) const override;
  Token list_owner(NumberColumn column, Token member) const override;
  TokenRange find_all(NumberColumn column, Token key) const override;
  Token find(NumberColumn column, Token key) const override;
  Bytes user_string(Token token) const override;
  Bytes version_id() const override;
  uint32_t stream_version() const override { return stream_version_; }
  std::string_view runtime_version() const override { return runtime_version_; }
  Bytes data_at(uint32_t address) const override { return file_.at(address); }
  void allow_writes() const override { file_.allow_writes(); }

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
  const ColumnLayout& layout_of(NumberColumn column) const;
  uint32_t cell(Table table, uint8_t column, Token row) const;
  uint32_t count_rows_below(NumberColumn column, uint32_t value) const;

  const PeFile& file_;
  std::array<TableLayout, table_count> tables_{};
  Bytes strings_;
  Bytes blobs_;
  Bytes guids_;
  Bytes user_strings_;
  std::string_view runtime_version_;
  uint64_t sorted_tables_ = 0;
  uint32_t stream_version_ = 0;
};

}  // namespace hunch::vm
