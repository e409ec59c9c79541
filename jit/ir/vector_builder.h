#pragma once

#include <array>

#include "base/function_ref.h"
#include "jit/ir/builder.h"

namespace hunch::jit {

using VectorBytes = std::array<uint8_t, 32>;

// The bytes of a vector that is a constant or a VectorLiteral. Returns false if it is neither.
bool read_vector(const Instruction* vector, VectorBytes& bytes);

// Builds operations on vectors of one width and one kind of lane. What the two architectures do not both have is
// composed here, so that their back ends need only the opcodes as opcodes.h restricts them.
class VectorBuilder {
 public:
  VectorBuilder(Builder& builder, ValueType type, Scalar lane, bool is_unsigned = false)
      : type(type), lane(lane), is_unsigned(is_unsigned), builder_(builder) {}

  const ValueType type;
  const Scalar lane;
  const bool is_unsigned;

  Graph& graph() const { return builder_.graph; }
  uint32_t lane_size() const { return size_of(lane); }
  uint32_t lane_count() const { return size_of(type) / lane_size(); }
  bool is_float() const { return vm::is_float(lane); }
  // The same bits, seen as unsigned integers of that many bytes.
  VectorBuilder as_integers(uint32_t size_in_bytes) const;

  Instruction* emit(Opcode opcode, std::initializer_list<Instruction*> operands, int64_t immediate = 0) const;
  Instruction* constant(uint64_t lane_bits) const;
  Instruction* literal(const VectorBytes& bytes) const;
  Instruction* join(std::span<Instruction* const> lanes) const;
  Instruction* extract(Instruction* vector, uint32_t index) const;
  Instruction* insert(Instruction* vector, uint32_t index, Instruction* value) const;
  Instruction* half(Instruction* vector, uint32_t index) const;
  Instruction* with_half(Instruction* vector, uint32_t index, Instruction* value) const;

  Instruction* complement(Instruction* vector) const;
  Instruction* negate(Instruction* vector) const;
  Instruction* absolute(Instruction* vector) const;
  Instruction* select(Instruction* mask, Instruction* if_set, Instruction* if_clear) const;
  // Sets every bit of each lane where `condition` holds. It is a signed or ordered one; the lanes say which it means.
  Instruction* compare(Condition condition, Instruction* left, Instruction* right) const;
  Instruction* extreme(Opcode min_or_max, Instruction* left, Instruction* right) const;
  Instruction* shift_left(Instruction* vector, Instruction* count) const;
  Instruction* shift_right(Instruction* vector, Instruction* count, bool is_logical) const;
  Instruction* multiply_bytes(Instruction* left, Instruction* right) const;
  Instruction* to_integers(Instruction* floats) const;  // F32s, as FloatToInt makes them I32s.
  // Keeps the lower half of each lane.
  Instruction* narrow(Instruction* lower, Instruction* upper) const;
  // An index out of range gives zero. Returns null for a V256, and for lanes wider than a byte unless `indices` is
  // constant.
  Instruction* shuffle(Instruction* vector, Instruction* indices) const;
  // Turns the indices of lanes into those of their bytes, with 255 for what is out of range.
  VectorBytes bytes_of_lanes(const VectorBytes& indices) const;

  // These yield scalars.
  Instruction* sum(Instruction* vector) const;
  Instruction* reduce(Instruction* vector,
                      FunctionRef<Instruction*(const VectorBuilder&, Instruction*, Instruction*)> combine) const;
  Instruction* has_any_bit(Instruction* vector) const;
  Instruction* sign_bits(Instruction* vector) const;

 private:
  Instruction* emit(Opcode opcode, ValueType result, std::span<Instruction* const> operands, int64_t immediate) const;
  VectorBuilder halves() const { return {builder_, ValueType::V128, lane, is_unsigned}; }
  Instruction* sign_mask() const { return constant(uint64_t{1} << (8 * lane_size() - 1)); }
  Instruction* shift_bytes(Opcode opcode, Instruction* vector, Instruction* count) const;
  Instruction* shuffle_bytes(Instruction* vector, Instruction* indices) const;

  Builder& builder_;
};

}  // namespace hunch::jit
