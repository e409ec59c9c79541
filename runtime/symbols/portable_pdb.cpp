#include "runtime/symbols/portable_pdb.h"

#include <algorithm>
#include <climits>

#include "vm/metadata/byte_writer.h"

namespace hunch::runtime {
namespace {

using Pdb = PdbTables;

constexpr std::array<uint8_t, 16> async_stepping = {0xC5, 0x2A, 0xFD, 0x54, 0x25, 0xE9, 0x1A, 0x40,
                                                    0x9C, 0x2A, 0xF9, 0x4F, 0x17, 0x10, 0x72, 0xF8};
constexpr std::array<uint8_t, 16> hoisted_scopes = {0x1E, 0xA6, 0xA9, 0x6D, 0xC7, 0xF8, 0x74, 0x48,
                                                    0xBE, 0x62, 0x68, 0xBC, 0x56, 0x30, 0xDF, 0x71};
constexpr uint32_t is_hidden_variable = 1;

// ECMA-335 II.23.2. The sum wraps, so it may stay unsigned.
uint32_t read_difference(vm::ByteReader& reader) {
  const uint8_t first = reader.peek();
  const uint32_t rotated = reader.compressed();
  const uint32_t sign = first < 0x80 ? 1U << 6 : first < 0xC0 ? 1U << 13 : 1U << 28;
  return (rotated >> 1) - (rotated & 1) * sign;
}

std::vector<SequencePoint> read_points(vm::Bytes blob, uint32_t document) {
  std::vector<SequencePoint> points;
  if (blob.empty()) return points;
  vm::ByteReader reader(blob);
  reader.compressed();  // The locals' signature.
  if (document == 0) document = reader.compressed();
  uint32_t offset = 0;
  uint32_t line = 0;
  uint32_t column = 0;
  while (!reader.at_end()) {
    const uint32_t advance = reader.compressed();
    if (advance == 0 && !points.empty()) {
      document = reader.compressed();
      continue;
    }
    SequencePoint& point = points.emplace_back(offset += advance, document - 1);
    const uint32_t lines = reader.compressed();
    const uint32_t columns = lines == 0 ? reader.compressed() : read_difference(reader);
    if (lines == 0 && columns == 0) continue;
    const bool is_first = line == 0;
    line += is_first ? reader.compressed() : read_difference(reader);
    column += is_first ? reader.compressed() : read_difference(reader);
    point = {offset, document - 1, line, column, line + lines, column + columns};
  }
  return points;
}

}  // namespace

const SequencePoint* MethodSymbols::statement_around(uint32_t il_offset) const {
  const auto after = std::ranges::upper_bound(points, il_offset, {}, &SequencePoint::il_offset);
  return after == points.begin() || after[-1].is_hidden() ? nullptr : &after[-1];
}

const SequencePoint* MethodSymbols::place_of(uint32_t il_offset) const {
  const SequencePoint* found = nullptr;
  for (const SequencePoint& point : points) {
    if (found != nullptr && point.il_offset > il_offset) break;
    if (!point.is_hidden()) found = &point;
  }
  return found;
}

PortablePdb::PortablePdb(std::vector<uint8_t> bytes) : bytes_(std::move(bytes)), tables_(bytes_) {
  for (uint32_t row = 1; row <= tables_.row_count(Pdb::Document); row++) documents_.push_back(read_document_name(row));
  for (uint32_t row = 1; row <= tables_.row_count(Pdb::MethodInfo); row++) methods_.push_back(read_method(row));
  std::vector<LocalName> locals;
  for (uint32_t row = 1; row <= tables_.row_count(Pdb::Scope); row++, locals.clear()) add_locals(row, locals);
}

std::string PortablePdb::read_document_name(uint32_t row) const {
  vm::ByteReader reader(tables_.blob(Pdb::document_name, row));
  const auto separator = static_cast<char>(reader.byte());
  std::string name;
  for (bool is_first = true; !reader.at_end(); is_first = false) {
    if (!is_first && separator != '\0') name += separator;
    name += vm::as_text(tables_.blob_at(reader.compressed()));
    if (name.size() > PATH_MAX) vm::fail_bad_image("a source file's name is too long");
  }
  return name;
}

MethodSymbols PortablePdb::read_method(uint32_t row) const {
  MethodSymbols method{read_points(tables_.blob(Pdb::method_points, row), tables_.number(Pdb::method_document, row))};
  for (const SequencePoint& point : method.points) {
    if (!point.is_hidden() && point.document >= documents_.size()) vm::fail_bad_image("a statement is in no file");
  }
  if (method.place_of(0) == nullptr) return {};
  if (const auto [first, end] = tables_.find_all(Pdb::machine_move_next, row); first != end)
    method.kickoff = vm::make_token(vm::Table::MethodDef, tables_.number(Pdb::machine_kickoff, first));
  custom_record(row, hoisted_scopes);
  vm::ByteReader awaits(custom_record(row, async_stepping));
  if (!awaits.at_end()) awaits.take(sizeof(uint32_t));  // Where an async void method catches.
  while (!awaits.at_end()) {
    method.suspensions.push_back(awaits.read<uint32_t>());
    method.resumptions.push_back(awaits.read<uint32_t>());
    awaits.compressed();  // The method that resumes, which is this one.
  }
  return method;
}

vm::Bytes PortablePdb::custom_record(uint32_t method_row, const Guid& kind) const {
  for (auto [row, end] = tables_.find_all(Pdb::custom_parent, method_row << Pdb::parent_tag_bits); row < end; row++) {
    if (std::ranges::equal(tables_.guid(Pdb::custom_kind, row), kind)) return tables_.blob(Pdb::custom_value, row);
  }
  return {};
}

const MethodSymbols* PortablePdb::find(vm::Token method) const {
  const uint32_t index = vm::row_of(method) - 1;
  return index < methods_.size() && !methods_[index].points.empty() ? &methods_[index] : nullptr;
}

void PortablePdb::add_locals(uint32_t scope, std::vector<LocalName>& locals) const {
  for (auto [row, end] = tables_.list(Pdb::scope_variables, scope, Pdb::Variable); row < end; row++) {
    if ((tables_.number(Pdb::variable_flags, row) & is_hidden_variable) == 0)
      locals.push_back({tables_.text(Pdb::variable_name, row), tables_.number(Pdb::variable_slot, row)});
  }
  for (auto [row, end] = tables_.list(Pdb::scope_constants, scope, Pdb::Constant); row < end; row++) {
    const vm::Bytes value = tables_.blob(Pdb::constant_signature, row);
    if (!value.empty()) locals.push_back({tables_.text(Pdb::constant_name, row), 0, value});
  }
}

std::vector<LocalName> PortablePdb::locals_at(vm::Token method, uint32_t il_offset) const {
  std::vector<LocalName> locals;
  for (auto [row, end] = tables_.find_all(Pdb::scope_method, vm::row_of(method)); row < end; row++) {
    if (il_offset - tables_.number(Pdb::scope_start, row) < tables_.number(Pdb::scope_length, row))
      add_locals(row, locals);
  }
  return locals;
}

bool PortablePdb::is_hoisted_local_in_scope(vm::Token move_next, uint32_t number, uint32_t il_offset) const {
  using Scope = std::array<uint32_t, 2>;  // Its start and its length.
  const vm::Bytes scopes = custom_record(vm::row_of(move_next), hoisted_scopes);
  if (number - 1 >= scopes.size() / sizeof(Scope)) return true;
  const auto [start, length] = vm::ByteReader(scopes.subspan((number - 1) * sizeof(Scope))).read<Scope>();
  return il_offset - start < length;
}

}  // namespace hunch::runtime
