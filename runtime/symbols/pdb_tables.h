#pragma once

#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "vm/metadata/byte_reader.h"

namespace hunch::runtime {

// The tables and heaps of a portable PDB, by docs/design/specs/PortablePdb-Metadata.md in dotnet/runtime. It borrows
// the bytes. Rows count from 1. A read out of bounds throws a BadImageFormat failure.
class PdbTables {
 public:
  enum Table : uint8_t { Document, MethodInfo, Scope, Variable, Constant, Imports, StateMachine, Custom };

  struct Column {
    Table table;
    uint8_t index;
  };

  static constexpr Column document_name{Document, 0};
  static constexpr Column method_document{MethodInfo, 0}, method_points{MethodInfo, 1};
  static constexpr Column scope_method{Scope, 0}, scope_variables{Scope, 2}, scope_constants{Scope, 3};
  static constexpr Column scope_start{Scope, 4}, scope_length{Scope, 5};
  static constexpr Column variable_flags{Variable, 0}, variable_slot{Variable, 1}, variable_name{Variable, 2};
  static constexpr Column constant_name{Constant, 0}, constant_signature{Constant, 1};
  static constexpr Column machine_move_next{StateMachine, 0}, machine_kickoff{StateMachine, 1};
  static constexpr Column custom_parent{Custom, 0}, custom_kind{Custom, 1}, custom_value{Custom, 2};

  static constexpr unsigned parent_tag_bits = 5;  // A method's tag is 0.

  using Rows = std::pair<uint32_t, uint32_t>;  // The first, and one past the last.

  explicit PdbTables(vm::Bytes pdb);

  vm::Token entry_point() const { return entry_point_; }
  uint32_t row_count(Table table) const { return tables_[table].row_count; }

  uint32_t number(Column column, uint32_t row) const;
  std::string_view text(Column column, uint32_t row) const;
  vm::Bytes guid(Column column, uint32_t row) const;
  vm::Bytes blob(Column column, uint32_t row) const { return blob_at(number(column, row)); }
  vm::Bytes blob_at(uint32_t offset) const;

  // The table is sorted by that column.
  Rows find_all(Column column, uint32_t key) const;
  // The rows of `listed` that a row owns.
  Rows list(Column column, uint32_t row, Table listed) const;

 private:
  struct Layout {
    uint32_t row_count;
    std::vector<uint8_t> column_offsets;  // And then the size of a row.
    vm::Bytes rows;
  };

  std::array<Layout, Custom + 1> tables_{};
  vm::Bytes strings_, guids_, blobs_;
  vm::Token entry_point_ = 0;
};

}  // namespace hunch::runtime
