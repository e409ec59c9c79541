// A table is compiled to one string, which needs no relocation and no page until it is read. It has a line for each
// row: an optional '?', the letter of its Kind, its text, and perhaps a tab and its value.

#include "vm/contract/contract.h"

#include <cstdlib>

namespace hunch::vm::contract {
namespace {

#define TYPE(name) "T" name "\n"
#define TYPE_IF_USED(name) "U" name "\n"
#define OFFSET(id, text, value) "O" text "\t" #value "\n"
#define CALL(text) DETAIL("C" text "\n")
#define KNOWN(text) DETAIL("R" text "\n")
#define NATIVE(text) DETAIL("N" text "\n")
#define QCALL(text) DETAIL("Q" text "\n")
#define INTRINSIC(text) DETAIL("I" text "\n")
#define ALL_INTRINSIC(text) DETAIL("A" text "\n")
#define FIELD(text) DETAIL("F" text "\n")
#define CONSTANT(id, name, value) DETAIL("K" name "\t" #value "\n")
#define LOADS(id, method, value) DETAIL("L" method "\t" #value "\n")
#define IN_SOME_RELEASES(row) DETAIL("?" row)

// Each table twice: whole, and with only its types and offsets.
struct Table {
  std::string_view whole;
  std::string_view offsets;
};

#define DETAIL(line) line
constexpr char common[] =
#include "vm/contract/common.inc"
    ;
constexpr char net10[] =
#include "vm/contract/net10/contract.inc"
    ;
constexpr char net11[] =
#include "vm/contract/net11/async.inc"
#include "vm/contract/net11/contract.inc"
    ;
#undef DETAIL

#define DETAIL(line)
constexpr char common_offsets[] =
#include "vm/contract/common.inc"
    ;
constexpr char net10_offsets[] =
#include "vm/contract/net10/contract.inc"
    ;
constexpr char net11_offsets[] =
#include "vm/contract/net11/async.inc"
#include "vm/contract/net11/contract.inc"
    ;

Table own_table(uint16_t major_version) {
  switch (major_version) {
    case 10: return {net10, net10_offsets};
    case 11: return {net11, net11_offsets};
    default: return {};
  }
}

bool is_type(Kind kind) { return kind == Kind::Type || kind == Kind::TypeIfUsed; }

void parse(std::string_view table, bool lists_types, std::vector<Row>& parsed) {
  std::string_view type;
  while (!table.empty()) {
    std::string_view line = table.substr(0, table.find('\n'));
    table.remove_prefix(line.size() + 1);
    const bool is_optional = line.starts_with('?');
    const auto kind = static_cast<Kind>(line[is_optional ? 1 : 0]);
    line.remove_prefix(is_optional ? 2 : 1);
    if (is_type(kind)) {
      type = line;
      if (lists_types) parsed.push_back({kind, type});
      continue;
    }
    const size_t tab = line.find('\t');
    const int64_t value = tab == std::string_view::npos ? 0 : std::strtoll(&line[tab + 1], nullptr, 0);
    parsed.push_back({kind, type, line.substr(0, tab), value, !is_optional});
  }
}

std::vector<Row> parse_both(std::string_view shared, std::string_view own, bool lists_types) {
  std::vector<Row> parsed;
  if (own.empty()) return parsed;
  parse(shared, lists_types, parsed);
  parse(own, lists_types, parsed);
  return parsed;
}

}  // namespace

std::string_view Row::name() const {
  std::string_view rest = text;
  for (const std::string_view word : {"static ", "virtual "}) {
    if (rest.starts_with(word)) rest.remove_prefix(word.size());
  }
  return rest.substr(0, rest.find_first_of("(<:", 1));  // A compiler's own names start with '<'.
}

bool Row::covers(std::string_view type_name) const {
  return type.ends_with('*') ? type_name.starts_with(type.substr(0, type.size() - 1)) : type_name == type;
}

std::vector<Row> rows(uint16_t major_version) { return parse_both(common, own_table(major_version).whole, true); }

std::vector<Row> offset_rows(uint16_t major_version) {
  return parse_both(common_offsets, own_table(major_version).offsets, false);
}

}  // namespace hunch::vm::contract
