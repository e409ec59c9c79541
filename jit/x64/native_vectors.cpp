// The operations of Vector128, Vector256, Vector<T> and Math that x64 does in a way of its own. Each gives what its IL
// gives, except where the method's name ends in Native.
#include "base/os_processor.h"
#include "jit/intrinsics/instruction_sets.h"
#include "jit/x64/hardware_builder.h"

namespace hunch::jit {
namespace x64 {
namespace {

using enum Opcode;
using enum asmjit::x86::Inst::Id;
using asmjit::x86::VCmpImm;

constexpr uint32_t half_size = 16;

Instruction* binary(const VectorCall& v, asmjit::InstId id, Instruction* left, Instruction* right) {
  return compute(v.call.builder, v.type, id, Shape::Binary, {left, right});
}

// For vectors and lone floats alike. The instructions give their second operand if the two are equal or unordered, but
// here a NaN wins, and so does the zero with the right sign.
Instruction* float_extreme(Builder& builder, bool is_max, Scalar lane, Instruction* left, Instruction* right) {
  const auto emit = [&](asmjit::InstId for_single, asmjit::InstId for_double, auto... operands) {
    return compute(builder, left->type, lane == Scalar::F32 ? for_single : for_double, Shape::Plain, {operands...});
  };
  const auto compare = [&](VCmpImm test, Instruction* other) {
    return compute(builder, left->type, lane == Scalar::F32 ? kIdVcmpps : kIdVcmppd, Shape::Immediate,
                   {left, other, builder.graph.i32(static_cast<int32_t>(test))});
  };
  Instruction* result = is_max ? emit(kIdVmaxps, kIdVmaxpd, left, right) : emit(kIdVminps, kIdVminpd, left, right);
  Instruction* sign = is_max ? emit(kIdVorps, kIdVorps, left, compare(VCmpImm::kNEQ_UQ, right))
                             : emit(kIdVandps, kIdVandps, left, compare(VCmpImm::kEQ_OQ, right));
  result = is_max ? emit(kIdVandps, kIdVandps, result, sign) : emit(kIdVorps, kIdVorps, result, sign);
  return emit(kIdVblendvps, kIdVblendvpd, result, left, compare(VCmpImm::kUNORD_Q, left));
}

// From three products of halves.
Instruction* multiply_longs(const VectorCall& v) {
  Instruction* left = v[0];
  Instruction* right = v[1];
  Instruction* half_width = v.call.graph.i32(32);
  Instruction* middle = v.emit(LaneAdd, {binary(v, kIdVpmuludq, v.shift_right(left, half_width, true), right),
                                         binary(v, kIdVpmuludq, left, v.shift_right(right, half_width, true))});
  return v.emit(LaneAdd, {binary(v, kIdVpmuludq, left, right), v.shift_left(middle, half_width)});
}

// The instruction answers with the least integer for whatever is out of range.
Instruction* convert_to_integers(const VectorCall& v, bool saturates) {
  constexpr float limit = 0x1p31F;
  Instruction* floats = v[0];
  if (saturates) floats = v.emit(LaneAnd, {floats, v.emit(LaneEqual, {floats, floats})});
  Instruction* integers = compute(v.call.builder, v.type, kIdVcvttps2dq, Shape::Plain, {floats});
  if (!saturates) return integers;
  return v.emit(LaneXor, {integers, v.emit(LaneGreaterEqual, {floats, v.constant(std::bit_cast<uint32_t>(limit))})});
}

// A double holds each I32 exactly, and a quotient closely enough to truncate. The conversions are signed, so unsigned
// numbers go through them less 2^31.
Instruction* divide_integers(const VectorCall& v) {
  ValueBuilder& builder = v.call.builder;
  Instruction* left = v[0];
  Instruction* right = v[1];
  const auto equals = [&](Instruction* vector, int32_t number) {
    return v.emit(LaneEqual, {vector, v.constant(number)});
  };
  const auto refuse = [&](Instruction* lanes, vm::FailureKind kind) {
    builder.throw_if(Condition::NotEqual, v.has_any_bit(lanes), builder.graph.i32(0), kind);
  };
  refuse(equals(right, 0), vm::FailureKind::DivideByZero);
  if (!v.is_unsigned) refuse(v.emit(LaneAnd, {equals(left, INT32_MIN), equals(right, -1)}), vm::FailureKind::Overflow);
  const VectorBuilder doubles(builder, ValueType::V256, Scalar::F64);
  Instruction* bias = doubles.constant(std::bit_cast<uint64_t>(0x1p31));
  const auto flip = [&](Instruction* vector) {
    return v.is_unsigned ? v.emit(LaneXor, {vector, v.constant(INT32_MIN)}) : vector;
  };
  left = flip(left);
  right = flip(right);
  const auto divide_half = [&](uint32_t index) {
    const auto widen = [&](Instruction* vector) {
      Instruction* wide = compute(builder, ValueType::V256, kIdVcvtdq2pd, Shape::Plain,
                                  {v.type == ValueType::V256 ? v.half(vector, index) : vector});
      return v.is_unsigned ? doubles.emit(LaneAdd, {wide, bias}) : wide;
    };
    Instruction* quotient = doubles.emit(LaneDiv, {widen(left), widen(right)});
    if (v.is_unsigned)
      quotient =
          doubles.emit(LaneSub, {doubles.emit(LaneRound, {quotient}, static_cast<int64_t>(Rounding::Down)), bias});
    return compute(builder, ValueType::V128, kIdVcvttpd2dq, Shape::Plain, {quotient});
  };
  return flip(v.type == ValueType::V256 ? v.emit(JoinHalves, {divide_half(0), divide_half(1)}) : divide_half(0));
}

// A float holds each number of 16 bits exactly, and a quotient closely enough to truncate.
Instruction* divide_as_floats(Builder& builder, const VectorBuilder& lanes, Instruction* left, Instruction* right) {
  if (lanes.lane_size() == 4) {
    const VectorBuilder floats(builder, lanes.type, Scalar::F32);
    const VectorBuilder integers(builder, lanes.type, Scalar::I32);
    Instruction* dividend = integers.emit(LanesToFloats, {left});
    return floats.emit(LanesToIntegers, {floats.emit(LaneDiv, {dividend, integers.emit(LanesToFloats, {right})})});
  }
  const Scalar wide_lane = lanes.lane_size() == 2 ? Scalar::I32 : lanes.is_unsigned ? Scalar::U16 : Scalar::I16;
  const VectorBuilder wide(builder, lanes.type, wide_lane, lanes.is_unsigned);
  const auto divide_half = [&](int64_t index) {
    Instruction* dividend = lanes.emit(WidenHalf, {left}, index);
    return divide_as_floats(builder, wide, dividend, lanes.emit(WidenHalf, {right}, index));
  };
  Instruction* lower = divide_half(0);
  return wide.narrow(lower, divide_half(1));
}

// The least number over -1 wraps, since the library's own code divides it as an I32.
Instruction* divide_small_integers(const VectorCall& v) {
  ValueBuilder& builder = v.call.builder;
  Instruction* left = v[0];
  Instruction* right = v[1];
  builder.throw_if(Condition::NotEqual, v.has_any_bit(v.emit(LaneEqual, {right, v.constant(0)})), builder.graph.i32(0),
                   vm::FailureKind::DivideByZero);
  return divide_as_floats(builder, v, left, right);
}

Instruction* narrow_doubles(const VectorCall& v) {
  const auto narrow = [&](uint32_t index) {
    return compute(v.call.builder, ValueType::V128, kIdVcvtpd2ps, Shape::Plain, {v[index]});
  };
  if (v.type == ValueType::V256) return v.emit(JoinHalves, {narrow(0), narrow(1)});
  return binary(v, kIdVunpcklpd, narrow(0), narrow(1));
}

Instruction* narrow_signed_saturating(const VectorCall& v) {
  Instruction* packed = binary(v, v.lane_size() == 2 ? kIdVpacksswb : kIdVpackssdw, v[0], v[1]);
  if (v.type == ValueType::V128) return packed;
  return compute(v.call.builder, v.type, kIdVpermq, Shape::Immediate, {packed, v.call.graph.i32(0b11'01'10'00)});
}

// vpshufb works within each half, so bytes that cross come from a copy whose halves are exchanged.
Instruction* shuffle_wide_bytes(const VectorCall& v, Instruction* vector, Instruction* indices) {
  const VectorBuilder bytes = v.as_integers(1);
  VectorBytes own_half{};
  std::fill(own_half.begin() + half_size, own_half.end(), half_size);
  indices = bytes.emit(LaneXor, {indices, bytes.literal(own_half)});
  const auto pick = [&](Instruction* source, Instruction* wanted) {
    // This sets the top bit, which asks for a zero, in each index past 15.
    return binary(v, kIdVpshufb, source, bytes.emit(LaneAddSaturating, {wanted, bytes.constant(0x70)}));
  };
  Instruction* exchanged =
      compute(v.call.builder, v.type, kIdVpermq, Shape::Immediate, {vector, v.call.graph.i32(0b01'00'11'10)});
  return bytes.emit(
      LaneOr, {pick(vector, indices), pick(exchanged, bytes.emit(LaneXor, {indices, bytes.constant(half_size)}))});
}

Instruction* shuffle_by_constant(const VectorCall& v, const VectorBytes& lanes) {
  const VectorBytes sources = v.bytes_of_lanes(lanes);
  bool crosses = false;
  bool has_zeros = false;
  VectorBytes words{};
  for (uint32_t i = 0; i < sources.size(); i++) {
    has_zeros |= sources[i] == UINT8_MAX;
    crosses |= sources[i] != UINT8_MAX && sources[i] / half_size != i / half_size;
    if (i % 4 == 0) words[i] = sources[i] / 4;
  }
  if (!crosses) return binary(v, kIdVpshufb, v[0], v.literal(sources));
  if (v.lane_size() >= 4 && !has_zeros) return binary(v, kIdVpermd, v.literal(words), v[0]);
  return shuffle_wide_bytes(v, v[0], v.literal(sources));
}

// Null unless whole words move, and none becomes zero.
Instruction* shuffle_words(const VectorCall& v, const VectorBytes& lanes) {
  if (v.lane_size() < 4) return nullptr;
  const VectorBytes sources = v.bytes_of_lanes(lanes);
  int32_t order = 0;
  for (size_t word = 0; word < 4; word++) {
    if (sources[4 * word] == UINT8_MAX) return nullptr;
    order |= sources[4 * word] / 4 << 2 * word;
  }
  return compute(v.call.builder, v.type, kIdVpshufd, Shape::Immediate, {v[0], v.call.graph.i32(order)});
}

bool is_word_shuffle(const Instruction* vector) {
  return vector->is(Hardware) && operation_of(vector).instruction == kIdVpshufd && vector->operand(1)->is_integer();
}

// Two words of each operand, which `order` picks as for vshufps. It takes the place of a shuffle of either's words.
Instruction* pick_words(const VectorCall& v, int32_t order) {
  Instruction* sources[] = {v[0], v[1]};
  int32_t merged = 0;
  for (int word = 0; word < 4; word++) {
    const Instruction* source = sources[word / 2];
    const int32_t picked = order >> 2 * word & 3;
    merged |= (is_word_shuffle(source) ? source->operand(1)->immediate >> 2 * picked & 3 : picked) << 2 * word;
  }
  for (Instruction*& source : sources) source = is_word_shuffle(source) ? source->operand(0) : source;
  return compute(v.call.builder, v.type, kIdVshufps, Shape::Immediate,
                 {sources[0], sources[1], v.call.graph.i32(merged)});
}

// Null unless it is one instruction.
Instruction* rearrange_pair(const VectorCall& v) {
  const std::string_view name = v.call.name;
  if (v.type != ValueType::V128) return nullptr;
  if (name == "ConcatLowerLower") return pick_words(v, 0b01'00'01'00);
  if (name == "ConcatLowerUpper") return pick_words(v, 0b11'10'01'00);
  if (name == "ConcatUpperLower") return pick_words(v, 0b01'00'11'10);
  if (name == "ConcatUpperUpper") return pick_words(v, 0b11'10'11'10);
  if (name == "UnzipEven" && v.lane_size() == 4) return pick_words(v, 0b10'00'10'00);
  if (name == "UnzipOdd" && v.lane_size() == 4) return pick_words(v, 0b11'01'11'01);
  if (name != "ZipLower" && name != "ZipUpper") return nullptr;
  const Forms forms =
      name == "ZipLower"
          ? Forms{kIdVpunpcklbw, kIdVpunpcklwd, kIdVpunpckldq, kIdVpunpcklqdq, kIdVunpcklps, kIdVunpcklpd}
          : Forms{kIdVpunpckhbw, kIdVpunpckhwd, kIdVpunpckhdq, kIdVpunpckhqdq, kIdVunpckhps, kIdVunpckhpd};
  return binary(v, form_for(forms, v.lane), v[0], v[1]);
}

Instruction* shuffle(const VectorCall& v, bool is_native) {
  const bool is_wide = v.type == ValueType::V256;
  Instruction* indices = v[1];
  if (VectorBytes lanes{}; read_vector(indices, lanes))
    return is_wide ? shuffle_by_constant(v, lanes) : shuffle_words(v, lanes);
  if (v.lane_size() == 1 && is_wide) return shuffle_wide_bytes(v, v[0], indices);
  if (v.lane_size() == 1) return is_native ? binary(v, kIdVpshufb, v[0], indices) : nullptr;
  if (v.lane_size() != 4) return nullptr;
  Instruction* moved = is_wide ? binary(v, kIdVpermd, indices, v[0]) : binary(v, kIdVpermilps, v[0], indices);
  if (is_native) return moved;
  const VectorBuilder words = v.as_integers(4);
  return v.emit(LaneAnd, {moved, words.compare(Condition::LessEqual, indices, words.constant(v.lane_count() - 1))});
}

// Null unless each lane of `mask` is known to be all ones or all zeros.
Instruction* blend(const VectorCall& v, Instruction* mask, Instruction* if_set, Instruction* if_clear) {
  if (mask->opcode < LaneEqual || mask->opcode > LaneGreaterEqual) return nullptr;
  return compute(v.call.builder, v.type, kIdVpblendvb, Shape::Plain, {if_clear, if_set, mask});
}

Instruction* expand_for_longs(const VectorCall& v) {
  const std::string_view name = v.call.name;
  if (name == "op_Multiply") return multiply_longs(v);
  if (name != "Min" && name != "Max") return nullptr;
  return blend(v, v.compare(name == "Min" ? Condition::Less : Condition::Greater, v[0], v[1]), v[0], v[1]);
}

Instruction* move_to_first_lane(const VectorCall& v) {
  if (v.type != ValueType::V128 || v.lane_size() < 4 || v.call[0]->is_constant()) return nullptr;
  return compute(v.call.builder, v.type, v.lane_size() == 4 ? kIdVmovd : kIdVmovq, Shape::Plain, {v.call[0]});
}

Instruction* expand_for_floats(const VectorCall& v) {
  const std::string_view name = v.call.name;
  const bool is_single = v.lane == Scalar::F32;
  if (name == "Min" || name == "Max") return float_extreme(v.call.builder, name == "Max", v.lane, v[0], v[1]);
  if (name == "CreateScalarUnsafe" && v.type == ValueType::V128 && !v.call[0]->is_constant())
    return compute(v.call.builder, v.type, kIdVmovaps, Shape::Plain, {v.call[0]});
  if (name == "MinNative") return binary(v, is_single ? kIdVminps : kIdVminpd, v[0], v[1]);
  if (name == "MaxNative") return binary(v, is_single ? kIdVmaxps : kIdVmaxpd, v[0], v[1]);
  if (name == "ConvertToInt32" || name == "ConvertToInt32Native")
    return convert_to_integers(v, name == "ConvertToInt32");
  return name == "Narrow" ? narrow_doubles(v) : nullptr;
}

}  // namespace
}  // namespace x64

Instruction* expand_native_vector_operation(const VectorCall& v) {
  using namespace x64;
  const std::string_view name = v.call.name;
  if (name == "Shuffle" || name == "ShuffleNative") return shuffle(v, name == "ShuffleNative");
  if (name == "ConditionalSelect") return blend(v, v[0], v[1], v[2]);
  if (Instruction* rearranged = rearrange_pair(v)) return rearranged;
  if (v.is_float()) return expand_for_floats(v);
  if (name == "CreateScalar" || name == "CreateScalarUnsafe") return move_to_first_lane(v);
  if (v.lane_size() == 8) return expand_for_longs(v);
  if (name == "op_Division") return v.lane_size() == 4 ? divide_integers(v) : divide_small_integers(v);
  if (v.is_unsigned) return nullptr;
  if (name == "Abs")
    return compute(v.call.builder, v.type, form_for({kIdVpabsb, kIdVpabsw, kIdVpabsd}, v.lane), Shape::Plain, {v[0]});
  return name == "NarrowWithSaturation" ? narrow_signed_saturating(v) : nullptr;
}

Instruction* expand_native_float_operation(const IntrinsicCall& call) {
  using namespace x64;
  if (os::widest_vector_in_bytes() == 0) return nullptr;
  if (call.name == "Min" || call.name == "Max")
    return float_extreme(call.builder, call.name == "Max", scalar_of(call[0]->type), call[0], call[1]);
  if (call.name == "ConvertToIntegerNative") {
    return compute(call.builder, call.type_argument()->value_size() == 8 ? ValueType::I64 : ValueType::I32,
                   call[0]->type == ValueType::F32 ? kIdVcvttss2si : kIdVcvttsd2si, Shape::Plain, {call[0]});
  }
  if (call.name != "FusedMultiplyAdd" && call.name != "MultiplyAddEstimate") return nullptr;
  const ValueType type = call[0]->type;
  return compute(call.builder, type, type == ValueType::F32 ? kIdVfmadd213ss : kIdVfmadd213sd, Shape::InPlace,
                 {call[0], call[1], call[2]});
}

}  // namespace hunch::jit
