#pragma once

#include <string>
#include <vector>

#include "runtime/symbols/pdb_tables.h"

namespace hunch::runtime {

// Where a statement's IL starts. Lines and columns count from 1.
struct SequencePoint {
  uint32_t il_offset;
  uint32_t document;
  uint32_t line, column, end_line, end_column;

  bool is_hidden() const { return line == 0; }  // The compiler made that code up.
};

struct MethodSymbols {
  std::vector<SequencePoint> points;  // By offset.
  // In the MoveNext of an async method: where it is about to return and wait, and where it carries on.
  std::vector<uint32_t> suspensions, resumptions;
  vm::Token kickoff = 0;  // In any MoveNext: the method that the programmer wrote.

  // Null in hidden code.
  const SequencePoint* statement_around(uint32_t il_offset) const;
  // The nearest that is not hidden. Null only if all are.
  const SequencePoint* place_of(uint32_t il_offset) const;
};

struct LocalName {
  std::string_view name;
  uint32_t slot;
  vm::Bytes constant;  // Empty unless it is a const: its type's code, and then its value.
};

// What a debugger reads of a portable PDB. Any thread may. The constructor checks all that the other functions read,
// and throws a BadImageFormat failure.
class PortablePdb {
 public:
  explicit PortablePdb(std::vector<uint8_t> bytes);

  vm::Token entry_point() const { return tables_.entry_point(); }  // The programmer's Main, even if it is async.

  const std::vector<std::string>& documents() const { return documents_; }  // SequencePoint::document is an index.
  const std::vector<MethodSymbols>& methods() const { return methods_; }    // By row, less one.

  // Null if the method has no statements.
  const MethodSymbols* find(vm::Token method) const;

  // Outer scopes come first.
  std::vector<LocalName> locals_at(vm::Token method, uint32_t il_offset) const;

  // For a local that has become a field of a state machine, whose name ends in this number.
  bool is_hoisted_local_in_scope(vm::Token move_next, uint32_t number, uint32_t il_offset) const;

 private:
  using Guid = std::array<uint8_t, 16>;

  std::string read_document_name(uint32_t row) const;
  MethodSymbols read_method(uint32_t row) const;
  void add_locals(uint32_t scope, std::vector<LocalName>& locals) const;
  vm::Bytes custom_record(uint32_t method_row, const Guid& kind) const;

  const std::vector<uint8_t> bytes_;
  const PdbTables tables_;
  std::vector<std::string> documents_;
  std::vector<MethodSymbols> methods_;
};

}  // namespace hunch::runtime
