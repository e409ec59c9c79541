#pragma once

#include <array>
#include <span>
#include <vector>

#include "pack/rewrite/rewrite_module.h"
#include "vm/metadata/metadata.h"

namespace hunch::pack {

// Where each kept row goes. Rows stay in their order, but for the tables that ECMA-335 II.22 sorts by a reference.
class Renumbering {
 public:
  Renumbering(const vm::Metadata& metadata, const Selection& selection);

  // The old tokens of a table's rows, in their new order.
  std::span<const vm::Token> rows(vm::Table table) const { return rows_[static_cast<size_t>(table)]; }

  // Row 0 stays row 0.
  vm::Token new_token(vm::Token old_token) const;

  // Where a list that started at `old_token` starts now.
  uint32_t new_list_start(vm::Token old_token) const;

  // A bit for each sorted table.
  static uint64_t sorted_tables();

 private:
  void number(vm::Table table, uint32_t old_count);

  std::array<std::vector<vm::Token>, vm::table_count> rows_;
  std::array<std::vector<uint32_t>, vm::table_count> new_rows_;  // By old row; 0 if it is gone.
};

}  // namespace hunch::pack
