// Moving, filling and comparing blocks of memory. Where the length is short and constant, as when a span is compared
// with a literal, that is done in line.
#include <algorithm>
#include <bit>

#include "base/os_processor.h"
#include "jit/intrinsics/families.h"
#include "jit/policy/tuning.h"
#include "vm/jit_interface/layouts.h"

namespace hunch::jit {
namespace {

// Covers `size` bytes with accesses of one width. The last may overlap the one before it.
std::vector<vm::Piece> cover(uint32_t size, uint32_t widest = 8) {
  constexpr Scalar by_size[] = {Scalar::U8, Scalar::U16, Scalar::I32, Scalar::I64, Scalar::V128, Scalar::V256};
  const uint32_t width = std::min({std::bit_floor(size), widest, std::max<uint32_t>(os::widest_vector_in_bytes(), 8)});
  std::vector<vm::Piece> pieces;
  for (uint32_t offset = 0; offset < size; offset += width) {
    pieces.push_back({std::min(offset, size - width), by_size[std::countr_zero(width)]});
  }
  return pieces;
}

Value compare_blocks(const IntrinsicCall& call, uint32_t size) {
  ValueBuilder& builder = call.builder;
  Instruction* difference = nullptr;
  for (const auto [offset, scalar] : cover(size)) {
    Instruction* left = builder.load(scalar, call.checked_pointer(0), offset);
    Instruction* bits = builder.binary(Opcode::Xor, left, builder.load(scalar, call.checked_pointer(1), offset));
    difference = difference ? builder.binary(Opcode::Or, difference, bits) : bits;
  }
  return difference ? builder.compare(Condition::Equal, difference, call.graph.zero(difference->type))
                    : call.truth(true);
}

// The `count` characters at `pointer` if they lie in a string literal and are all ASCII. Otherwise empty.
std::u16string_view ascii_literal_at(const Instruction* pointer, int64_t count) {
  if (!pointer->is(Opcode::Address) || pointer->index() || pointer->immediate != vm::offsets::string_chars) return {};
  const Instruction* string = pointer->operand(0);
  if (!string->is_constant() || string->symbol != Symbol::String) return {};
  const std::u16string_view text = vm::text_of_frozen(string->immediate).substr(0, count);
  const bool is_ascii = std::ranges::all_of(text, [](char16_t character) { return character < 0x80; });
  return is_ascii && std::ssize(text) == count ? text : std::u16string_view();
}

// No other character is the same as an ASCII letter but for its case, which is one bit.
Value compare_ignoring_case(const IntrinsicCall& call, Instruction* characters, std::u16string_view literal) {
  constexpr char16_t case_bit = 0x20;
  ValueBuilder& builder = call.builder;
  Instruction* difference = nullptr;
  for (const auto [offset, scalar] : cover(2 * literal.size())) {
    uint64_t case_bits = 0;
    uint64_t wanted = 0;
    for (uint32_t i = 0; i < size_of(scalar) / 2; i++) {
      const uint64_t character = literal[offset / 2 + i];
      if ((character | case_bit) >= 'a' && (character | case_bit) <= 'z') case_bits |= uint64_t{case_bit} << 16 * i;
      wanted |= character << 16 * i;
    }
    const auto number = [type = value_type_of(scalar), &call](uint64_t bits) {
      return call.graph.constant(type, static_cast<int64_t>(bits));
    };
    Instruction* lower = builder.binary(Opcode::Or, builder.load(scalar, characters, offset), number(case_bits));
    Instruction* bits = builder.binary(Opcode::Xor, lower, number(wanted | case_bits));
    difference = difference ? builder.binary(Opcode::Or, difference, bits) : bits;
  }
  return builder.compare(Condition::Equal, difference, call.graph.zero(difference->type));
}

// Everything is read before anything is written, since the blocks may overlap.
void move_block(ValueBuilder& builder, Instruction* to, Instruction* from, uint32_t size) {
  if (size == 0) return;
  const std::vector<vm::Piece> pieces = cover(size, 16);
  std::vector<Instruction*> values(pieces.size());
  builder.null_check(from);
  for (size_t i = 0; i < pieces.size(); i++) values[i] = builder.load(pieces[i].scalar, from, pieces[i].offset);
  builder.null_check(to);
  for (size_t i = 0; i < pieces.size(); i++) builder.store(pieces[i].scalar, to, pieces[i].offset, values[i]);
}

void fill_block(ValueBuilder& builder, Instruction* to, uint8_t byte, uint32_t size, uint32_t widest) {
  if (size == 0) return;
  const auto bits = static_cast<int64_t>(byte * (UINT64_MAX / UINT8_MAX));
  builder.null_check(to);
  for (const auto [offset, scalar] : cover(size, widest))
    builder.store(scalar, to, offset, builder.graph.constant(value_type_of(scalar), bits));
}

bool is_short(const Instruction* size) {
  return size->is_integer() && size->immediate >= 0 && size->immediate <= tuning::max_block_bytes_in_line;
}

// A fault inside the C library could not become an exception.
void check_unless_empty(ValueBuilder& builder, Instruction* pointer, Instruction* size) {
  Graph& graph = builder.graph;
  Instruction* lost = builder.select(Condition::Equal, pointer, graph.i64(0), size, graph.i64(0));
  builder.throw_if(Condition::NotEqual, lost, graph.i64(0), vm::FailureKind::NullReference);
}

}  // namespace

void copy_bytes(ValueBuilder& builder, Instruction* to, Instruction* from, Instruction* size) {
  if (builder.optimizes && is_short(size)) return move_block(builder, to, from, size->immediate);
  check_unless_empty(builder, to, size);
  check_unless_empty(builder, from, size);
  builder.call_leaf(reinterpret_cast<const void*>(vm::move_memory), ValueType::Void, {to, from, size});
}

void fill_bytes(ValueBuilder& builder, Instruction* to, Instruction* value, Instruction* size) {
  if (builder.optimizes && is_short(size) && value->is_integer())
    return fill_block(builder, to, value->immediate, size->immediate, 32);
  check_unless_empty(builder, to, size);
  builder.call_leaf(reinterpret_cast<const void*>(vm::fill_memory), ValueType::Void, {to, value, size});
}

bool is_short_block_operation(vm::Method* method, const Instruction* length) {
  if (!length->is_integer() || length->immediate < 0 || !method->is_intrinsic() || method->is_generic() ||
      !method->owner()->is_named("System", "SpanHelpers") || !vm::is_in_core_library(method)) {
    return false;
  }
  if (method->name() == "SequenceEqual") return length->immediate <= tuning::max_compared_bytes;
  return (method->name() == "Memmove" || method->name() == "ClearWithoutReferences") &&
         length->immediate <= tuning::max_moved_bytes;
}

Expansion expand_ordinal(const IntrinsicCall& call) {
  if (call.name != "EqualsIgnoreCase" || call.arguments.size() != 3) return std::nullopt;
  const Instruction* length = call[2];
  if (!length->is_integer() || length->immediate > tuning::max_compared_characters) return std::nullopt;
  for (const uint32_t side : {0, 1}) {
    const std::u16string_view literal = ascii_literal_at(call[side], length->immediate);
    if (!literal.empty()) return compare_ignoring_case(call, call.checked_pointer(1 - side), literal);
  }
  return std::nullopt;
}

Expansion expand_span_helpers(const IntrinsicCall& call) {
  if (call.arguments.empty() || !is_short_block_operation(call.method, call.arguments.back().parts[0]))
    return std::nullopt;
  const auto size = static_cast<uint32_t>(call.arguments.back().parts[0]->immediate);
  if (call.name == "SequenceEqual") return compare_blocks(call, size);
  if (call.name == "Memmove") {
    move_block(call.builder, call[0], call[1], size);
  } else {
    // This is common, and on x64 a wider vector costs every call in its method one more instruction.
    fill_block(call.builder, call[0], 0, size, 16);
  }
  return Value();
}

}  // namespace hunch::jit
