#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace hunch::vm {

class Method;
class Type;

// What one load or store moves.
enum class Scalar : uint8_t { I8, U8, I16, U16, I32, I64, F32, F64, Ref, Byref, V128, V256 };

constexpr uint32_t size_of(Scalar scalar) {
  constexpr uint8_t sizes[] = {1, 1, 2, 2, 4, 8, 4, 8, 8, 8, 16, 32};
  return sizes[static_cast<int>(scalar)];
}
constexpr bool is_float(Scalar scalar) { return scalar == Scalar::F32 || scalar == Scalar::F64; }
constexpr bool is_vector(Scalar scalar) { return scalar >= Scalar::V128; }
constexpr uint32_t stack_words_of(Scalar scalar) { return (size_of(scalar) + 7) / 8; }
constexpr bool is_traced(Scalar scalar) { return scalar == Scalar::Ref || scalar == Scalar::Byref; }

struct Piece {
  uint32_t offset;
  Scalar scalar;
};

// A value of up to this many pieces is passed and returned as those pieces, and a vector that fits a register is one.
// Any other is passed as the address of a copy that the callee may change, and returned through an address that follows
// the last argument. So every argument of a managed call is a scalar, and static and instance calls look alike.
constexpr size_t max_pieces_in_registers = 4;
constexpr size_t max_listed_pieces = 16;

// How a value of some type lies in memory.
struct ValueLayout {
  uint32_t size;
  uint32_t alignment;
  bool is_struct;                 // False for primitives, enums, pointers and references, which are one piece.
  std::span<const Piece> pieces;  // Sorted, disjoint, and covering all but padding. Empty past `max_listed_pieces`.
  std::span<const Piece> traced;  // Every reference and byref, sorted.
  bool has_vector;
  Type* type;  // Null unless it is a program's struct.

  bool is_vector() const { return has_vector && pieces.size() == 1; }
  bool travels_in_registers() const { return !pieces.empty() && pieces.size() <= max_pieces_in_registers; }
};

template <Scalar scalar>
inline constexpr std::array<Piece, 1> only_piece = {{{0, scalar}}};

template <Scalar scalar>
constexpr ValueLayout scalar_layout() {
  const std::span<const Piece> pieces = only_piece<scalar>;
  return {size_of(scalar), size_of(scalar), false, pieces, pieces.first(is_traced(scalar) ? 1 : 0), is_vector(scalar)};
}

inline const ValueLayout& layout_of(Scalar scalar) {
  using enum Scalar;
  static constexpr ValueLayout layouts[] = {scalar_layout<I8>(),    scalar_layout<U8>(),   scalar_layout<I16>(),
                                            scalar_layout<U16>(),   scalar_layout<I32>(),  scalar_layout<I64>(),
                                            scalar_layout<F32>(),   scalar_layout<F64>(),  scalar_layout<Ref>(),
                                            scalar_layout<Byref>(), scalar_layout<V128>(), scalar_layout<V256>()};
  return layouts[static_cast<int>(scalar)];
}

const ValueLayout& layout_of(Type* type);

// Arguments count from `this`, if there is one.
uint32_t argument_count(Method* method);
const ValueLayout& argument_layout(Method* method, uint32_t index);
// Null for void.
const ValueLayout* result_layout(Type* return_type);

// Visits the scalars that a managed call passes for a value.
template <typename Visit>
void for_each_passed_scalar(const ValueLayout& layout, const Visit& visit) {
  if (!layout.travels_in_registers()) return visit(Scalar::I64);
  for (const Piece& piece : layout.pieces) visit(piece.scalar);
}

}  // namespace hunch::vm
