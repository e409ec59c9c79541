#include "pack/rewrite/renumbering.h"

#include <fmt/core.h>

#include <algorithm>

#include "vm/metadata/schema.h"

namespace hunch::pack {
namespace {

using namespace vm;

// A table comes after any that its key refers to.
constexpr NumberColumn sort_keys[] = {
    column::interface_impl_class,
    column::generic_param_owner,
    column::generic_param_constraint_owner,
    column::constant_parent,
    column::field_marshal_parent,
    column::class_layout_parent,
    column::field_layout_field,
    column::method_semantics_association,
    column::method_impl_class,
    column::impl_map_member,
    column::field_rva_field,
    column::nested_class_nested,
    column::custom_attribute_parent,
};

}  // namespace

Renumbering::Renumbering(const Metadata& metadata, const Selection& selection) {
  for (uint32_t index = 0; index < table_count; ++index) {
    const auto table = static_cast<Table>(index);
    for (const Token row : metadata.rows(table)) {
      if (selection.keeps(row)) rows_[index].push_back(row);
    }
    number(table, metadata.row_count(table));
  }
  for (const NumberColumn key : sort_keys) {
    const uint8_t kind = schema::kind_of(key.table, key.index);
    std::ranges::sort(rows_[static_cast<size_t>(key.table)], {}, [&](Token row) {
      return std::pair(schema::encode_reference(kind, new_token(metadata.get(key, row))), row);
    });
    number(key.table, metadata.row_count(key.table));
  }
}

void Renumbering::number(Table table, uint32_t old_count) {
  std::vector<uint32_t>& new_rows = new_rows_[static_cast<size_t>(table)];
  new_rows.resize(old_count + 1);
  uint32_t count = 0;
  for (const Token row : rows(table)) new_rows[row_of(row)] = ++count;
}

Token Renumbering::new_token(Token old_token) const {
  if (row_of(old_token) == 0) return old_token;
  const auto table = static_cast<size_t>(table_of(old_token));
  if (table >= table_count || row_of(old_token) >= new_rows_[table].size()) fail_invalid_token(old_token);
  const uint32_t row = new_rows_[table][row_of(old_token)];
  // The scan gave up on what refers to it.
  if (row == 0) fail_bad_image(fmt::format("what refers to the token {:#010x} is malformed", old_token));
  return make_token(table_of(old_token), row);
}

uint32_t Renumbering::new_list_start(Token old_token) const {
  const std::span<const Token> kept = rows(table_of(old_token));
  return static_cast<uint32_t>(std::ranges::lower_bound(kept, old_token) - kept.begin()) + 1;
}

uint64_t Renumbering::sorted_tables() {
  uint64_t bits = 0;
  for (const NumberColumn key : sort_keys) bits |= uint64_t{1} << static_cast<int>(key.table);
  return bits;
}

}  // namespace hunch::pack
