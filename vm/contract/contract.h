#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

// All that the runtime takes for granted about CoreLib. A version's table is common.inc, which explains the rows, and
// then the files in that version's folder. This reads a table as data, and values.h offers its numbers as constants.
namespace hunch::vm::contract {

enum class Kind : char {
  Type = 'T',
  TypeIfUsed = 'U',
  Call = 'C',
  Known = 'R',
  Native = 'N',
  QCall = 'Q',
  Intrinsic = 'I',
  AllIntrinsic = 'A',
  Field = 'F',
  Offset = 'O',
  Constant = 'K',
  Loads = 'L',
};

struct Row {
  Kind kind;
  std::string_view type;  // "Namespace.Outer+Inner". It ends in ".*" for a whole namespace.
  std::string_view text;  // Empty in the type's own row.
  int64_t value = 0;
  bool is_in_every_release = true;

  bool is_static() const { return text.starts_with("static "); }
  std::string_view name() const;  // The member's, or a QCall's entry point.
  bool covers(std::string_view type_name) const;
};

// Both are empty for a version that has no table.
std::vector<Row> rows(uint16_t major_version);
std::vector<Row> offset_rows(uint16_t major_version);  // Quick enough for every start.

}  // namespace hunch::vm::contract
