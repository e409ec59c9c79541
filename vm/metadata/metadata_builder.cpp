#include "vm/metadata/metadata_builder.h"

#include <algorithm>
#include <random>

#include "vm/metadata/schema.h"

namespace hunch::vm {
namespace {

constexpr size_t data_alignment = 8;

const auto& columns_of(Table table) { return schema::table_columns[static_cast<size_t>(table)]; }

// The item that `number`, counted from 1, stands for.
Bytes numbered(const std::vector<Bytes>& items, uint32_t number) {
  if (number - 1 >= items.size()) fail_invalid_token(number);
  return items[number - 1];
}

}  // namespace

MetadataBuilder::MetadataBuilder() {
  std::random_device random;
  std::ranges::generate(version_id_, [&] { return static_cast<uint8_t>(random()); });
}

// The arena's zeroes supply the NUL after a text.
Bytes MetadataBuilder::copy(Bytes bytes) {
  auto* start = static_cast<uint8_t*>(arena_.allocate(bytes.size() + 1, data_alignment));
  std::ranges::copy(bytes, start);
  return {start, bytes.size()};
}

void MetadataBuilder::add_to_index(const IndexKey& key, Token row) {
  TokenList& list = index_[key];
  if (list.size == list.storage.size()) {
    const std::span<Token> larger = arena_.array<Token>(2 * list.size + 1);
    std::ranges::copy(list.storage, larger.begin());
    list.storage = larger;
  }
  list.storage[list.size++] = row;
}

Token MetadataBuilder::add_row(Table table, std::initializer_list<Cell> cells) {
  std::vector<Cell*>& rows = tables_[static_cast<size_t>(table)];
  if (rows.size() + 1 >= row_of(~0U)) fail_bad_image("a metadata table has too many rows");
  Cell* row = rows.emplace_back(arena_.array<Cell>(columns_of(table).size).data());
  const Token token = make_token(table, static_cast<uint32_t>(rows.size()));
  for (uint8_t i = 0; i < columns_of(table).size; ++i) {
    if (i < cells.size()) row[i] = cells.begin()[i];
    const uint8_t kind = columns_of(table).items[i];
    if (kind == schema::Text || kind == schema::Blob) row[i].bytes = copy(row[i].bytes);
    if ((schema::is_row(kind) || schema::is_coded(kind)) && row_of(row[i].number) != 0)
      add_to_index({table, i, row[i].number}, token);
  }
  return token;
}

Token MetadataBuilder::add(Table table, std::initializer_list<Cell> cells) {
  const std::lock_guard lock(mutex_);
  return add_row(table, cells);
}

Token MetadataBuilder::intern(Table table, std::initializer_list<Cell> cells) {
  std::string key(1, static_cast<char>(table));
  for (const Cell& cell : cells) {
    key += std::to_string(cell.number) + "," + std::to_string(cell.bytes.size()) + ":";
    key.append(cell.bytes.begin(), cell.bytes.end());
  }
  const std::lock_guard lock(mutex_);
  Token& token = interned_[key];
  if (token == 0) token = add_row(table, cells);
  return token;
}

Token MetadataBuilder::add_member(NumberColumn list, Token owner, Table table, std::initializer_list<Cell> cells) {
  const std::lock_guard lock(mutex_);
  const Token member = add_row(table, cells);
  add_to_index({list.table, list.index, owner}, member);
  owners_[member] = owner;
  return member;
}

void MetadataBuilder::set(NumberColumn column, Token row, uint32_t value) {
  const std::lock_guard lock(mutex_);
  cell(column.table, column.index, row).number = value;
}

Token MetadataBuilder::add_user_string(std::u16string_view text) {
  const std::lock_guard lock(mutex_);
  user_strings_.push_back(copy({reinterpret_cast<const uint8_t*>(text.data()), text.size() * sizeof(char16_t)}));
  return make_token(Table::UserString, static_cast<uint32_t>(user_strings_.size()));
}

uint32_t MetadataBuilder::add_data(Bytes data) {
  const std::lock_guard lock(mutex_);
  data_.push_back(copy(data));
  return static_cast<uint32_t>(data_.size());
}

void MetadataBuilder::mark_complete(Token type_def) {
  const std::lock_guard lock(mutex_);
  complete_types_.insert(type_def);
}

MetadataBuilder::Cell& MetadataBuilder::cell(Table table, uint8_t column, Token row) const {
  const std::vector<Cell*>& rows = tables_[static_cast<size_t>(table)];
  const uint32_t index = row - make_token(table, 1);
  if (index >= rows.size()) fail_invalid_token(row);
  return rows[index][column];
}

uint32_t MetadataBuilder::row_count(Table table) const {
  const std::lock_guard lock(mutex_);
  return static_cast<uint32_t>(tables_[static_cast<size_t>(table)].size());
}

bool MetadataBuilder::is_valid(Token token) const {
  const std::lock_guard lock(mutex_);
  if (table_of(token) == Table::UserString) return row_of(token) - 1 < user_strings_.size();
  return token >> 24 < table_count && row_of(token) - 1 < tables_[token >> 24].size();
}

bool MetadataBuilder::is_complete(Token type_def) const {
  const std::lock_guard lock(mutex_);
  return complete_types_.contains(type_def);
}

uint32_t MetadataBuilder::get(NumberColumn column, Token row) const {
  const std::lock_guard lock(mutex_);
  return cell(column.table, column.index, row).number;
}

std::string_view MetadataBuilder::get(TextColumn column, Token row) const {
  const Bytes text = get(BlobColumn{column.table, column.index}, row);
  return {reinterpret_cast<const char*>(text.data()), text.size()};
}

Bytes MetadataBuilder::get(BlobColumn column, Token row) const {
  const std::lock_guard lock(mutex_);
  return cell(column.table, column.index, row).bytes;
}

Token MetadataBuilder::list_owner(NumberColumn, Token member) const {
  const std::lock_guard lock(mutex_);
  const auto found = owners_.find(member);
  if (found == owners_.end()) fail_invalid_token(member);
  return found->second;
}

TokenRange MetadataBuilder::find_all(NumberColumn column, Token key) const {
  const std::lock_guard lock(mutex_);
  const auto found = index_.find({column.table, column.index, key});
  return found == index_.end() ? TokenRange() : TokenRange(found->second.storage.first(found->second.size));
}

Token MetadataBuilder::find(NumberColumn column, Token key) const {
  const TokenRange found = find_all(column, key);
  // A program may set a constant or a layout twice, and means the later.
  return found.empty() ? 0 : found[found.size() - 1];
}

Bytes MetadataBuilder::user_string(Token token) const {
  const std::lock_guard lock(mutex_);
  return numbered(user_strings_, token - make_token(Table::UserString, 0));
}

Bytes MetadataBuilder::data_at(uint32_t address) const {
  const std::lock_guard lock(mutex_);
  return numbered(data_, address);
}

}  // namespace hunch::vm
