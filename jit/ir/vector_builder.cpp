#include "jit/ir/vector_builder.h"

#include <algorithm>
#include <cstring>

namespace hunch::jit {

using enum Opcode;

namespace {

constexpr uint32_t half_size = 16;

uint64_t lane_at(const VectorBytes& bytes, uint32_t index, uint32_t size) {
  uint64_t bits = 0;
  std::memcpy(&bits, &bytes[size_t{index} * size], size);
  return bits;
}

}  // namespace

bool read_vector(const Instruction* vector, VectorBytes& bytes) {
  if (vector->is(VectorLiteral)) bytes = *static_cast<const VectorBytes*>(vector->payload);
  for (size_t i = 0; vector->is_constant() && i < bytes.size(); i += 8) std::memcpy(&bytes[i], &vector->immediate, 8);
  return vector->is(VectorLiteral) || vector->is_constant();
}

VectorBuilder VectorBuilder::as_integers(uint32_t size_in_bytes) const {
  constexpr Scalar lanes[] = {Scalar::U8, Scalar::U16, Scalar::I32, Scalar::I64};
  return {builder_, type, lanes[std::countr_zero(size_in_bytes)], true};
}

Instruction* VectorBuilder::emit(Opcode opcode, ValueType result, std::span<Instruction* const> operands,
                                 int64_t immediate) const {
  Instruction* instruction = builder_.graph.make(opcode, result, operands);
  instruction->scalar = lane;
  instruction->immediate = immediate;
  if (is_unsigned) instruction->set(Flag::Unsigned);
  return builder_.add(instruction);
}

Instruction* VectorBuilder::emit(Opcode opcode, std::initializer_list<Instruction*> operands, int64_t immediate) const {
  return emit(opcode, type, {operands.begin(), operands.size()}, immediate);
}

Instruction* VectorBuilder::constant(uint64_t lane_bits) const {
  const uint64_t lane_mask = ~uint64_t{0} >> (64 - 8 * lane_size());
  return builder_.graph.constant(type, static_cast<int64_t>((lane_bits & lane_mask) * (~uint64_t{0} / lane_mask)));
}

Instruction* VectorBuilder::literal(const VectorBytes& bytes) const {
  if (std::equal(bytes.begin() + 8, bytes.begin() + size_of(type), bytes.begin())) {
    return as_integers(8).constant(lane_at(bytes, 0, 8));
  }
  return builder_.emit_with_payload(VectorLiteral, type, {}, builder_.graph.arena.make<VectorBytes>(bytes));
}

Instruction* VectorBuilder::join(std::span<Instruction* const> lanes) const {
  if (std::ranges::all_of(lanes, [](const Instruction* value) { return value->is_number(); })) {
    VectorBytes bytes{};
    for (size_t i = 0; i < lanes.size(); i++) std::memcpy(&bytes[i * lane_size()], &lanes[i]->immediate, lane_size());
    return literal(bytes);
  }
  if (type == ValueType::V256) {
    const size_t middle = lanes.size() / 2;
    return emit(JoinHalves, {halves().join(lanes.first(middle)), halves().join(lanes.subspan(middle))});
  }
  if (lane == Scalar::F32) return emit(JoinFloats, type, lanes, 0);
  Instruction* vector = emit(Splat, {lanes[0]});
  for (uint32_t i = 1; i < lanes.size(); i++) vector = insert(vector, i, lanes[i]);
  return vector;
}

Instruction* VectorBuilder::half(Instruction* vector, uint32_t index) const {
  return as_integers(8).emit(ExtractHalf, ValueType::V128, {&vector, 1}, index);
}

Instruction* VectorBuilder::with_half(Instruction* vector, uint32_t index, Instruction* value) const {
  Instruction* other = half(vector, 1 - index);
  return emit(JoinHalves, {index == 0 ? value : other, index == 0 ? other : value});
}

Instruction* VectorBuilder::extract(Instruction* vector, uint32_t index) const {
  const uint32_t per_half = half_size / lane_size();
  if (type == ValueType::V256) vector = half(vector, index / per_half);
  return builder_.narrow(lane, emit(ExtractLane, value_type_of(lane), {&vector, 1}, index % per_half));
}

Instruction* VectorBuilder::insert(Instruction* vector, uint32_t index, Instruction* value) const {
  if (type == ValueType::V128) return emit(InsertLane, {vector, value}, index);
  const uint32_t per_half = half_size / lane_size();
  return with_half(vector, index / per_half, halves().insert(half(vector, index / per_half), index % per_half, value));
}

Instruction* VectorBuilder::complement(Instruction* vector) const {
  return emit(LaneXor, {vector, constant(UINT64_MAX)});
}

Instruction* VectorBuilder::negate(Instruction* vector) const {
  return is_float() ? emit(LaneXor, {vector, sign_mask()}) : emit(LaneSub, {constant(0), vector});
}

Instruction* VectorBuilder::absolute(Instruction* vector) const {
  if (is_float()) return emit(LaneAndNot, {vector, sign_mask()});
  return is_unsigned ? vector : extreme(LaneMax, vector, negate(vector));
}

Instruction* VectorBuilder::select(Instruction* mask, Instruction* if_set, Instruction* if_clear) const {
  return emit(LaneOr, {emit(LaneAnd, {if_set, mask}), emit(LaneAndNot, {if_clear, mask})});
}

Instruction* VectorBuilder::compare(Condition condition, Instruction* left, Instruction* right) const {
  if (condition == Condition::Equal) return emit(LaneEqual, {left, right});
  if (condition == Condition::Less || condition == Condition::LessEqual) return compare(mirror(condition), right, left);
  if (is_float()) return emit(condition == Condition::Greater ? LaneGreater : LaneGreaterEqual, {left, right});
  if (condition == Condition::GreaterEqual) {
    if (lane_size() == 8) return complement(compare(Condition::Greater, right, left));
    return emit(LaneEqual, {emit(LaneMax, {left, right}), left});
  }
  if (!is_unsigned) return emit(LaneGreater, {left, right});
  return emit(LaneGreater, {emit(LaneXor, {left, sign_mask()}), emit(LaneXor, {right, sign_mask()})});
}

Instruction* VectorBuilder::extreme(Opcode min_or_max, Instruction* left, Instruction* right) const {
  if (!is_float() && lane_size() < 8) return emit(min_or_max, {left, right});
  return select(compare(min_or_max == LaneMin ? Condition::Less : Condition::Greater, left, right), left, right);
}

// Shifts pairs of bytes, and clears the bits that crossed from one to the other.
Instruction* VectorBuilder::shift_bytes(Opcode opcode, Instruction* vector, Instruction* count) const {
  Instruction* kept =
      builder_.binary(opcode == LaneShiftLeft ? ShiftLeft : ShiftRight, builder_.graph.i32(UINT8_MAX), count);
  return emit(LaneAnd, {as_integers(2).emit(opcode, {vector, count}), emit(Splat, {kept})});
}

Instruction* VectorBuilder::shift_left(Instruction* vector, Instruction* count) const {
  count = builder_.binary(And, count, builder_.graph.i32(8 * lane_size() - 1));
  if (lane_size() == 1) return shift_bytes(LaneShiftLeft, vector, count);
  return as_integers(lane_size()).emit(LaneShiftLeft, {vector, count});
}

Instruction* VectorBuilder::shift_right(Instruction* vector, Instruction* count, bool is_logical) const {
  count = builder_.binary(And, count, builder_.graph.i32(8 * lane_size() - 1));
  const VectorBuilder bits = as_integers(lane_size());
  if (is_logical || is_unsigned) {
    return lane_size() == 1 ? shift_bytes(LaneShiftRight, vector, count) : bits.emit(LaneShiftRight, {vector, count});
  }
  if (lane_size() == 2 || lane_size() == 4)
    return VectorBuilder(builder_, type, bits.lane).emit(LaneShiftRight, {vector, count});
  // (x ^ sign) - sign, where the sign bit has come to rest, spreads it.
  Instruction* sign = shift_right(sign_mask(), count, true);
  return bits.emit(LaneSub, {emit(LaneXor, {shift_right(vector, count, true), sign}), sign});
}

// Multiplies pairs of bytes twice, once for the lower byte of each and once for the upper.
Instruction* VectorBuilder::multiply_bytes(Instruction* left, Instruction* right) const {
  const VectorBuilder pairs = as_integers(2);
  Instruction* lower_bytes = pairs.constant(UINT8_MAX);
  Instruction* upper = pairs.emit(LaneMul, {pairs.emit(LaneShiftRight, {left, builder_.graph.i32(8)}),
                                            emit(LaneAnd, {right, complement(lower_bytes)})});
  return emit(LaneOr, {emit(LaneAnd, {pairs.emit(LaneMul, {left, right}), lower_bytes}), upper});
}

Instruction* VectorBuilder::to_integers(Instruction* floats) const {
  Instruction* numbers = emit(LaneAnd, {floats, compare(Condition::Equal, floats, floats)});
  Instruction* is_too_large = compare(Condition::GreaterEqual, floats, constant(std::bit_cast<uint32_t>(0x1p31F)));
  const VectorBuilder integers = as_integers(4);
  return integers.select(is_too_large, integers.constant(INT32_MAX), emit(LanesToIntegers, {numbers}));
}

Instruction* VectorBuilder::narrow(Instruction* lower, Instruction* upper) const {
  Instruction* mask = constant((uint64_t{1} << 4 * lane_size()) - 1);
  return emit(NarrowPair, {emit(LaneAnd, {lower, mask}), emit(LaneAnd, {upper, mask})});
}

VectorBytes VectorBuilder::bytes_of_lanes(const VectorBytes& indices) const {
  VectorBytes bytes{};
  for (uint32_t i = 0; i < size_of(type); i++) {
    const uint64_t source = lane_at(indices, i / lane_size(), lane_size());
    bytes[i] = source < lane_count() ? source * lane_size() + i % lane_size() : UINT8_MAX;
  }
  return bytes;
}

Instruction* VectorBuilder::shuffle_bytes(Instruction* vector, Instruction* indices) const {
  return as_integers(1).emit(ShuffleBytes, {vector, indices});
}

Instruction* VectorBuilder::shuffle(Instruction* vector, Instruction* indices) const {
  if (type != ValueType::V128) return nullptr;
  if (VectorBytes wanted{}; read_vector(indices, wanted)) return shuffle_bytes(vector, literal(bytes_of_lanes(wanted)));
  return lane_size() == 1 ? shuffle_bytes(vector, indices) : nullptr;
}

// In pairs, and the halves last, which is the order that the class library rounds floats in.
Instruction* VectorBuilder::sum(Instruction* vector) const {
  if (type == ValueType::V256 && is_float())
    return builder_.binary(Add, halves().sum(half(vector, 0)), halves().sum(half(vector, 1)));
  return reduce(vector,
                [](const VectorBuilder& lanes, Instruction* a, Instruction* b) { return lanes.emit(LaneAdd, {a, b}); });
}

Instruction* VectorBuilder::reduce(
    Instruction* vector, FunctionRef<Instruction*(const VectorBuilder&, Instruction*, Instruction*)> combine) const {
  if (type == ValueType::V256) {
    Instruction* lower = half(vector, 0);
    return halves().reduce(combine(halves(), lower, half(vector, 1)), combine);
  }
  for (uint32_t distance = lane_size(); distance < half_size; distance *= 2) {
    VectorBytes partners{};
    for (uint32_t i = 0; i < half_size; i++) partners[i] = i ^ distance;
    vector = combine(*this, vector, shuffle_bytes(vector, literal(partners)));
  }
  return extract(vector, 0);
}

Instruction* VectorBuilder::has_any_bit(Instruction* vector) const {
  return emit(AnyBit, ValueType::I32, {&vector, 1}, 0);
}

Instruction* VectorBuilder::sign_bits(Instruction* vector) const {
  return emit(SignBits, ValueType::I32, {&vector, 1}, 0);
}

}  // namespace hunch::jit
