// Changes an image where changes count: in a table's cell, a signature, an IL instruction or an exception clause.
// Blind changes would mostly hit padding, or break the headers. Nothing moves, so every offset stays true.

#include <algorithm>
#include <bit>
#include <cstring>
#include <random>

#include "tests/fuzz/images/focus.h"
#include "vm/failure.h"
#include "vm/metadata/file_metadata.h"
#include "vm/metadata/il_body.h"
#include "vm/metadata/il_reader.h"
#include "vm/metadata/schema.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(uint8_t* bytes, size_t size, size_t max_size);

namespace hunch::testing {
namespace {

using namespace vm;
using vm::IlInstruction;

class Mutator {
 public:
  Mutator(std::span<uint8_t> image, uint32_t seed)
      : image_(image), file_(PeFile::copy_of(image)), metadata_(*file_), random_(seed) {}

  void mutate() {
    const uint32_t choice = below(10);
    if (choice < 6) return change_method(choose_focus());
    // Tier 1 sees changed metadata only through a method in focus.
    if (below(2) == 0) write<uint16_t>(focus_offset, 0);
    if (below(4) == 0) choose_focus();
    return choice < 9 ? change_cell() : change_blob();
  }

 private:
  struct Cell {
    size_t offset;
    uint8_t kind;
  };

  struct Body {
    IlBody parsed;
    std::vector<IlInstruction> instructions;
  };

  uint32_t below(size_t limit) { return limit == 0 ? 0 : random_() % limit; }
  size_t offset_of(Bytes part) const { return part.data() - file_->contents().data(); }
  Token any_row(Table table) { return make_token(table, 1 + below(metadata_.row_count(table))); }

  template <typename T>
  T read(size_t offset) const {
    ByteReader reader(image_);
    reader.take(offset);
    return reader.read<T>();
  }

  template <typename T>
  void write(size_t offset, T value) {
    if (offset + sizeof(T) <= image_.size()) std::memcpy(&image_[offset], &value, sizeof(T));
  }

  void scramble(Bytes part) {
    if (!part.empty()) LLVMFuzzerMutate(&image_[offset_of(part)], part.size(), part.size());
  }

  // The seeds are small, so only the columns of 32-bit numbers are wide.
  std::vector<Cell> list_cells() const {
    const Bytes root = file_->metadata();
    const size_t name = std::ranges::search(root, std::string_view("#~")).begin() - root.begin();
    size_t offset = offset_of(root) + read<uint32_t>(offset_of(root) + name - 8);
    offset += 24 + 4 * size_t(std::popcount(read<uint64_t>(offset + 8)));
    std::vector<Cell> cells;
    for (uint32_t table = 0; table < table_count; ++table) {
      const auto& columns = schema::table_columns[table];
      for (uint32_t i = 0; i < metadata_.row_count(static_cast<Table>(table)) * columns.size; ++i) {
        cells.push_back({offset, columns.items[i % columns.size]});
        offset += cells.back().kind == schema::U32 ? 4 : 2;
      }
    }
    if (cells.empty()) fail_bad_image("there are no rows");
    return cells;
  }

  void change_cell() {
    std::vector<Cell> cells = list_cells();
    const Cell cell = cells[below(cells.size())];
    std::erase_if(cells, [&](const Cell& other) { return other.kind != cell.kind; });
    const size_t offset = cell.offset + (cell.kind == schema::U32 && below(4) == 0 ? 2 : 0);
    uint32_t value = read<uint16_t>(cells[below(cells.size())].offset);
    if (cell.kind < schema::Text) {
      const uint32_t old = read<uint16_t>(offset);
      const uint32_t values[] = {value, below(64), old + below(17) - 8, old ^ 1U << below(16), old ^ 1U << below(16)};
      value = values[below(std::size(values))];
    }
    write<uint16_t>(offset, value);
  }

  void change_blob() {
    constexpr BlobColumn columns[] = {
        column::field_signature,           column::method_def_signature,   column::member_ref_signature,
        column::type_spec_signature,       column::custom_attribute_value, column::stand_alone_sig_signature,
        column::method_spec_instantiation, column::method_def_signature,   column::field_marshal_native_type};
    const BlobColumn column = columns[below(std::size(columns))];
    if (metadata_.row_count(column.table) == 0) return change_cell();
    const Bytes blob = metadata_.get(column, any_row(column.table));
    if (blob.empty() || below(4) == 0) return scramble(blob);
    constexpr uint32_t element_type_limit = 0x21;
    write<uint8_t>(offset_of(blob) + below(blob.size()), below(element_type_limit));
  }

  Token choose_focus() {
    if (read<uint16_t>(focus_offset) == 0 || below(16) == 0)
      write<uint16_t>(focus_offset, row_of(any_row(Table::MethodDef)));
    return make_token(Table::MethodDef, read<uint16_t>(focus_offset));
  }

  Body body_of(Token method) const {
    Body body{parse_il_body(metadata_.data_at(metadata_.get(column::method_def_address, method)))};
    for (uint32_t offset = 0; offset == 0 || offset < body.parsed.il.size(); offset = body.instructions.back().end)
      body.instructions.push_back(vm::read_il(body.parsed.il, offset));
    return body;
  }

  const IlInstruction& any_of(const Body& body) { return body.instructions[below(body.instructions.size())]; }

  void change_method(Token method) {
    if (metadata_.get(column::method_def_address, method) == 0) return change_cell();
    const Body body = body_of(method);
    const IlInstruction& instruction = any_of(body);
    const size_t start = offset_of(body.parsed.il) + instruction.offset;
    const uint32_t size = instruction.end - instruction.offset;
    switch (below(body.parsed.clauses.empty() ? 7 : 9)) {
      case 0: std::memset(&image_[start], 0, size); return;
      case 1:
      case 2: return change_opcode(start, size);
      case 3: return change_operand(body, instruction);
      case 4: return splice(body, instruction, body);
      case 5: return splice(body, instruction, body_of(any_row(Table::MethodDef)));
      case 6: return below(2) == 0 ? change_operand(body, instruction) : scramble(body.parsed.il);
      default: return change_clause(body);
    }
  }

  // The new instruction is as long as the old one.
  void change_opcode(size_t start, uint32_t size) {
    constexpr uint8_t prefix = 0xFE;
    constexpr uint32_t max_tries = 64;
    std::array<uint8_t, 16> bytes{};
    for (uint32_t tries = 0; tries < max_tries; ++tries) {
      const bool is_prefixed = size > 1 && below(8) == 0;
      bytes[0] = is_prefixed ? prefix : below(0xE1);
      bytes[1] = is_prefixed ? below(0x1F) : 0;
      if (vm::read_il(bytes, 0).end != size) continue;
      std::memcpy(&image_[start], bytes.data(), is_prefixed ? 2 : 1);
      return;
    }
  }

  void change_operand(const Body& body, const IlInstruction& instruction) {
    const size_t end = offset_of(body.parsed.il) + instruction.end;
    const uint32_t size = instruction.end - instruction.offset;
    if (instruction.is_branch() || instruction.opcode == vm::Il::Switch) {
      const uint32_t distance = any_of(body).offset - instruction.end;
      return size == 2 ? write<uint8_t>(end - 1, distance) : write(end - 4, distance);
    }
    if (size < 5) return write<uint8_t>(end - 1, below(size == 1 ? 0x20 : 8));
    constexpr Table tables[] = {Table::TypeDef,   Table::TypeRef,   Table::TypeSpec,   Table::Field,
                                Table::MethodDef, Table::MemberRef, Table::MethodSpec, Table::StandAloneSig};
    const Table old = table_of(instruction.token());
    const bool keeps_table = std::ranges::count(tables, old) != 0 && below(2) == 0;
    write(end - 4, any_row(keeps_table ? old : tables[below(std::size(tables))]));
  }

  // Overwrites whole instructions with a few from `donor`, and fills up with nops.
  void splice(const Body& body, const IlInstruction& first, const Body& donor) {
    const size_t index = below(donor.instructions.size());
    const uint32_t from = donor.instructions[index].offset;
    const uint32_t size = donor.instructions[std::min(index + below(4), donor.instructions.size() - 1)].end - from;
    const auto last = std::ranges::lower_bound(body.instructions, first.offset + size, {}, &IlInstruction::end);
    if (last == body.instructions.end()) return;
    uint8_t* place = &image_[offset_of(body.parsed.il) + first.offset];
    std::memset(place, 0, last->end - first.offset);
    std::memcpy(place, &donor.parsed.il[from], size);
  }

  // In the small format: a kind, an offset and a length for each of two ranges, and a token or a filter's offset.
  void change_clause(const Body& body) {
    const size_t section = (offset_of(body.parsed.il) + body.parsed.il.size() + 3) / 4 * 4;
    const size_t clause = section + 4 + 12 * size_t{below(body.parsed.clauses.size())};
    const size_t range = clause + (below(2) == 0 ? 2 : 5);
    const uint32_t old_end = read<uint16_t>(range) + read<uint8_t>(range + 2);
    switch (below(5)) {
      case 0: return write<uint16_t>(clause, 1U << below(4) >> 1);
      case 1: return write(clause + 8, below(2) == 0 ? any_of(body).offset : any_row(Table::TypeRef));
      case 2:
        write<uint16_t>(range, any_of(body).offset);
        return write<uint8_t>(range + 2, old_end - read<uint16_t>(range));
      default: return write<uint8_t>(range + 2, any_of(body).end - read<uint16_t>(range));
    }
  }

  std::span<uint8_t> image_;
  std::unique_ptr<PeFile> file_;  // A copy, as it was before the change.
  FileMetadata metadata_;
  std::minstd_rand random_;
};

}  // namespace
}  // namespace hunch::testing

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* bytes, size_t size, size_t max_size, unsigned seed) {
  constexpr unsigned blind_share = 12;
  if (seed % blind_share == 0)
    return LLVMFuzzerMutate(bytes, size, seed % 5 == 0 ? max_size : std::max(size, size_t{1}));
  try {
    hunch::testing::Mutator({bytes, size}, seed).mutate();
    return size;
  } catch (const hunch::vm::Failure&) {
    return LLVMFuzzerMutate(bytes, size, std::max(size, size_t{1}));
  }
}
