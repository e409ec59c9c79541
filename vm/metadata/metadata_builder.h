#pragma once

#include <array>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "base/arena.h"
#include "vm/metadata/metadata.h"

namespace hunch::vm {

// The metadata of a module that Reflection.Emit is making. It grows while the loader reads it.
//
// Rows stay in the order of their making, because their tokens are already in IL. So a type's members are not
// adjacent and no table is sorted; an index for each list and each reference answers the questions that a file
// answers by its order.
class MetadataBuilder final : public Metadata {
 public:
  // What a cell holds: a number or a token, a text, or a blob.
  struct Cell {
    Cell(uint32_t value = 0) : number(value) {}
    Cell(Bytes blob) : bytes(blob) {}
    Cell(std::string_view text) : bytes(reinterpret_cast<const uint8_t*>(text.data()), text.size()) {}

    uint32_t number = 0;
    Bytes bytes;
  };

  MetadataBuilder();

  // Adds a row with copies of `cells`, in the order of ECMA-335 II.22. Those left out at the end are empty.
  Token add(Table table, std::initializer_list<Cell> cells);
  // Likewise, unless an equal row was added this way before.
  Token intern(Table table, std::initializer_list<Cell> cells);
  // Adds a row to the list that `owner` has in the column `list`.
  Token add_member(NumberColumn list, Token owner, Table table, std::initializer_list<Cell> cells);

  void set(NumberColumn column, Token row, uint32_t value);
  Token add_user_string(std::u16string_view text);
  uint32_t add_data(Bytes data);  // Returns its address.
  void mark_complete(Token type_def);

  uint32_t row_count(Table table) const override;
  bool is_valid(Token token) const override;
  bool is_complete(Token type_def) const override;
  uint32_t get(NumberColumn column, Token row) const override;
  std::string_view get(TextColumn column, Token row) const override;
  Bytes get(BlobColumn column, Token row) const override;
  bool equals(TextColumn column, Token row, std::string_view text) const override { return get(column, row) == text; }
  TokenRange list(NumberColumn column, Token row) const override { return find_all(column, row); }
  Token list_owner(NumberColumn column, Token member) const override;
  TokenRange find_all(NumberColumn column, Token key) const override;
  Token find(NumberColumn column, Token key) const override;
  Bytes user_string(Token token) const override;
  Bytes version_id() const override { return version_id_; }
  uint32_t stream_version() const override { return 2 << 16; }
  std::string_view runtime_version() const override { return "v4.0.30319"; }
  Bytes data_at(uint32_t address) const override;

 private:
  // Storage that outgrows itself is left in place, so a range that a reader holds stays valid.
  struct TokenList {
    std::span<Token> storage;
    uint32_t size;
  };

  using IndexKey = std::tuple<Table, uint8_t, Token>;

  // These need the lock.
  Token add_row(Table table, std::initializer_list<Cell> cells);
  void add_to_index(const IndexKey& key, Token row);
  Cell& cell(Table table, uint8_t column, Token row) const;
  Bytes copy(Bytes bytes);

  mutable std::mutex mutex_;
  Arena arena_{Arena::Placement::Small};
  std::array<std::vector<Cell*>, table_count> tables_;
  std::map<IndexKey, TokenList> index_;
  std::map<Token, Token> owners_;
  std::map<std::string, Token> interned_;
  std::set<Token> complete_types_;
  std::vector<Bytes> user_strings_;
  std::vector<Bytes> data_;
  std::array<uint8_t, 16> version_id_{};
};

}  // namespace hunch::vm
