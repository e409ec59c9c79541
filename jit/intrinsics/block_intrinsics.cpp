// SpanHelpers' routines for a length that is short and constant, as when a span is compared with a literal.
#include <bit>

#include "base/os_processor.h"
#include "jit/intrinsics/families.h"

namespace hunch::jit {
namespace {

constexpr int64_t max_compared_bytes = 32;
constexpr int64_t max_moved_bytes = 64;

// Covers `size` bytes with accesses of one width. The last may overlap the one before it.
std::vector<vm::Piece> cover(uint32_t size, bool uses_vectors) {
  constexpr Scalar by_size[] = {Scalar::U8, Scalar::U16, Scalar::I32, Scalar::I64, Scalar::V128};
  const uint32_t width = std::min(std::bit_floor(size), uses_vectors && os::widest_vector_in_bytes() != 0 ? 16U : 8U);
  std::vector<vm::Piece> pieces;
  for (uint32_t offset = 0; offset < size; offset += width) {
    pieces.push_back({std::min(offset, size - width), by_size[std::countr_zero(width)]});
  }
  return pieces;
}

Value compare_blocks(const IntrinsicCall& call, uint32_t size) {
  ValueBuilder& builder = call.builder;
  Instruction* difference = nullptr;
  for (const auto [offset, scalar] : cover(size, false)) {
    Instruction* left = builder.load(scalar, call.checked_pointer(0), offset);
    Instruction* bits = builder.binary(Opcode::Xor, left, builder.load(scalar, call.checked_pointer(1), offset));
    difference = difference ? builder.binary(Opcode::Or, difference, bits) : bits;
  }
  return difference ? builder.compare(Condition::Equal, difference, call.graph.zero(difference->type))
                    : call.truth(true);
}

// Everything is read before anything is written, since the blocks may overlap.
void move_block(const IntrinsicCall& call, uint32_t size, bool clears) {
  const std::vector<vm::Piece> pieces = cover(size, true);
  std::vector<Instruction*> values(pieces.size());
  for (size_t i = 0; i < pieces.size(); i++) {
    values[i] = clears ? call.graph.zero(value_type_of(pieces[i].scalar))
                       : call.builder.load(pieces[i].scalar, call.checked_pointer(1), pieces[i].offset);
  }
  for (size_t i = 0; i < pieces.size(); i++)
    call.builder.store(pieces[i].scalar, call.checked_pointer(0), pieces[i].offset, values[i]);
}

}  // namespace

bool is_short_block_operation(vm::Method* method, const Instruction* length) {
  if (!length->is_integer() || length->immediate < 0 || !method->is_intrinsic() || method->is_generic() ||
      !method->owner()->is_named("System", "SpanHelpers") || !is_in_core_library(method)) {
    return false;
  }
  if (method->name() == "SequenceEqual") return length->immediate <= max_compared_bytes;
  return (method->name() == "Memmove" || method->name() == "ClearWithoutReferences") &&
         length->immediate <= max_moved_bytes;
}

Expansion expand_span_helpers(const IntrinsicCall& call) {
  if (call.arguments.empty() || !is_short_block_operation(call.method, call.arguments.back().parts[0]))
    return std::nullopt;
  const auto size = static_cast<uint32_t>(call.arguments.back().parts[0]->immediate);
  if (call.name == "SequenceEqual") return compare_blocks(call, size);
  move_block(call, size, call.name != "Memmove");
  return Value();
}

}  // namespace hunch::jit
