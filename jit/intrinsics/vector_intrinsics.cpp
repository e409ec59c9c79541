// Vector64, 128, 256 and Vector<T> have one API, and scalar IL for all of it. So whatever is not expanded here is
// still right, and most of it is written in terms of what is.
#include <unordered_map>

#include "base/os_processor.h"
#include "jit/intrinsics/instruction_sets.h"
#include "jit/intrinsics/short_vector_intrinsics.h"

namespace hunch::jit {

using enum Opcode;

namespace {

// Returns null to leave the call to its IL.
using Rule = Instruction* (*)(const VectorCall&);

template <Opcode opcode>
Instruction* binary(const VectorCall& v) {
  return v.emit(opcode, {v[0], v[1]});
}

template <Opcode opcode>
Instruction* saturating(const VectorCall& v) {
  return v.lane_size() <= 2 ? binary<opcode>(v) : nullptr;
}

template <Opcode opcode>
Instruction* extreme(const VectorCall& v) {
  return v.is_float() ? nullptr : v.extreme(opcode, v[0], v[1]);
}

template <Rounding rounding>
Instruction* round(const VectorCall& v) {
  return v.is_float() && v.count() == 1 ? v.emit(LaneRound, {v[0]}, static_cast<int64_t>(rounding)) : nullptr;
}

template <Condition condition>
Instruction* each(const VectorCall& v) {
  return v.count() == 2 ? v.compare(condition, v[0], v[1]) : nullptr;
}

template <Condition condition>
Instruction* any(const VectorCall& v) {
  return v.has_any_bit(each<condition>(v));
}

template <Condition condition>
Instruction* not_all(const VectorCall& v) {
  const bool compares_bits = condition == Condition::Equal && !v.is_float();
  return v.has_any_bit(compares_bits ? binary<LaneXor>(v) : v.complement(each<condition>(v)));
}

template <Condition condition>
Instruction* all(const VectorCall& v) {
  return v.call.builder.compare(Condition::Equal, not_all<condition>(v), v.call.graph.i32(0));
}

template <int index>
Instruction* widen(const VectorCall& v) {
  return v.emit(WidenHalf, {v[0]}, index);
}

template <int index>
Instruction* half(const VectorCall& v) {
  return v.type == ValueType::V256 ? v.half(v[0], index) : nullptr;
}

template <int index>
Instruction* with_half(const VectorCall& v) {
  return v.type == ValueType::V256 ? v.with_half(v[0], index, v[1]) : nullptr;
}

Instruction* extend_with_zeros(const VectorCall& v) {
  const bool fits = vector_type_of(v.return_type()) == ValueType::V256;
  return fits ? v.call.builder.emit(JoinHalves, ValueType::V256, {v[0], v.constant(0)}) : nullptr;
}

Instruction* multiply(const VectorCall& v) {
  if (v.lane_size() == 1) return v.multiply_bytes(v[0], v[1]);
  return v.is_float() || v.lane_size() < 8 ? binary<LaneMul>(v) : nullptr;
}

Instruction* multiply_add(const VectorCall& v) {
  return v.is_float() ? v.emit(LaneMultiplyAdd, {v[0], v[1], v[2]}) : nullptr;
}

Instruction* square_root(const VectorCall& v) { return v.is_float() ? v.emit(LaneSqrt, {v[0]}) : nullptr; }

Instruction* shuffle(const VectorCall& v) { return v.shuffle(v[0], v[1]); }

// Gives each lane of the result from those of the operands, which are numbered on from one to the next.
using LaneSource = uint32_t (*)(uint32_t lane, uint32_t lane_count);

// Each 16 bytes of the result are shuffled out of those 16 bytes of the operands that have a part in them.
Instruction* rearrange(const VectorCall& v, LaneSource source_of) {
  constexpr uint32_t part_size = 16;
  const VectorBuilder bytes(v.call.builder, ValueType::V128, Scalar::U8, true);
  const uint32_t part_count = size_of(v.type) / part_size;
  Instruction* results[2] = {};
  for (uint32_t to = 0; to < part_count; to++) {
    for (uint32_t from = 0; from < part_count * v.count(); from++) {
      VectorBytes indices{};
      bool is_used = false;
      for (uint32_t i = 0; i < part_size; i++) {
        const uint32_t lane = (to * part_size + i) / v.lane_size();
        const uint32_t byte = source_of(lane, v.lane_count()) * v.lane_size() + i % v.lane_size();
        indices[i] = byte / part_size == from ? byte % part_size : UINT8_MAX;
        is_used |= indices[i] != UINT8_MAX;
      }
      if (!is_used) continue;
      Instruction* operand = v[from / part_count];
      Instruction* picked =
          bytes.shuffle(part_count == 1 ? operand : v.half(operand, from % part_count), bytes.literal(indices));
      results[to] = results[to] ? bytes.emit(LaneOr, {results[to], picked}) : picked;
    }
  }
  return part_count == 1 ? results[0] : v.call.builder.emit(JoinHalves, ValueType::V256, {results[0], results[1]});
}

template <uint32_t left_half, uint32_t right_half>
Instruction* concatenate(const VectorCall& v) {
  return rearrange(
      v, [](uint32_t i, uint32_t n) { return i < n / 2 ? i + left_half * n / 2 : i + (1 + right_half) * n / 2; });
}

template <uint32_t which_half>
Instruction* zip(const VectorCall& v) {
  return rearrange(v, [](uint32_t i, uint32_t n) { return i % 2 * n + which_half * n / 2 + i / 2; });
}

template <uint32_t parity>
Instruction* unzip(const VectorCall& v) {
  return rearrange(v, [](uint32_t i, uint32_t) { return 2 * i + parity; });
}

Instruction* reverse(const VectorCall& v) {
  return rearrange(v, [](uint32_t i, uint32_t n) { return n - 1 - i; });
}

Instruction* narrow_saturating(const VectorCall& v) {
  if (!v.is_unsigned) return nullptr;
  Instruction* most = v.constant((uint64_t{1} << 4 * v.lane_size()) - 1);
  return v.emit(NarrowPair, {v.extreme(LaneMin, v[0], most), v.extreme(LaneMin, v[1], most)});
}

Instruction* reinterpreted(const VectorCall& v) {
  const bool keeps_width = v.is_vector(0) && vector_type_of(v.return_type()) == v.type;
  return keeps_width ? v[0] : nullptr;
}

// From a Vector2, 3 or 4, a Quaternion or a Plane. Lanes that it lacks may hold anything.
Instruction* from_floats(const VectorCall& v) {
  const Value floats = v.call.builder.coerce(v.call.arguments[0], vm::argument_layout(v.call.method, 0));
  return v.join(std::span(floats.parts).first(floats.part_count()));
}

Instruction* as_vector128(const VectorCall& v) {
  if (v.is_vector(0)) return reinterpreted(v);
  const std::span<const vm::Piece> pieces = layout_of(v.call.parameter(0)).pieces;
  return pieces.size() == 4 && pieces[0].scalar == Scalar::F32 ? from_floats(v) : nullptr;
}

Instruction* create(const VectorCall& v) {
  if (v.is_vector(0)) {
    const bool has_halves = vector_type_of(v.call.parameter(0)) == ValueType::V128;
    return has_halves ? v.call.builder.emit(JoinHalves, ValueType::V256, {v[0], v[v.count() - 1]}) : nullptr;
  }
  if (!v.call.parameter(0)->is_primitive()) return nullptr;
  if (v.count() == 1) return v[0];
  std::vector<Instruction*> lanes(v.count());
  for (uint32_t i = 0; i < lanes.size(); i++) lanes[i] = v.call[i];
  return v.join(lanes);
}

Instruction* indices(const VectorCall& v) {
  Graph& graph = v.call.graph;
  const ValueType type = value_type_of(v.lane);
  std::vector<Instruction*> lanes(v.lane_count());
  for (int i = 0; i < std::ssize(lanes); i++)
    lanes[i] = v.is_float() ? graph.floating_point(type, i) : graph.constant(type, i);
  return v.join(lanes);
}

bool has_constant_lane(const VectorCall& v) {
  return v.call[1]->is_integer() && static_cast<uint64_t>(v.call[1]->immediate) < v.lane_count();
}

Instruction* load(const VectorCall& v) { return v.call.builder.load(scalar_of(v.type), v.address_at(0)); }

Instruction* store(const VectorCall& v) {
  Instruction* vector = v[0];
  v.call.builder.store(scalar_of(v.type), v.address_at(1), 0, vector);
  return vector;
}

Rule rule_for(std::string_view name) {
  using enum Condition;
  using V = const VectorCall&;
  // Never destroyed: a host may exit while another thread compiles.
  static const auto& rules = *new std::unordered_map<std::string_view, Rule>{
      {"op_Addition", binary<LaneAdd>},
      {"op_Subtraction", binary<LaneSub>},
      {"op_Multiply", multiply},
      {"op_Division", [](V v) { return v.is_float() ? binary<LaneDiv>(v) : nullptr; }},
      {"op_UnaryNegation", [](V v) { return v.negate(v[0]); }},
      {"AddSaturate", saturating<LaneAddSaturating>},
      {"SubtractSaturate", saturating<LaneSubSaturating>},
      {"Abs", [](V v) { return v.absolute(v[0]); }},
      {"Min", extreme<LaneMin>},
      {"Max", extreme<LaneMax>},
      {"MinNative", extreme<LaneMin>},
      {"MaxNative", extreme<LaneMax>},
      {"Sqrt", square_root},
      {"SquareRoot", square_root},
      {"FusedMultiplyAdd", multiply_add},
      {"MultiplyAddEstimate", multiply_add},
      {"Floor", round<Rounding::Down>},
      {"Ceiling", round<Rounding::Up>},
      {"Round", round<Rounding::Nearest>},
      {"Truncate", round<Rounding::TowardZero>},
      {"Sum", [](V v) { return v.sum(v[0]); }},

      {"op_BitwiseAnd", binary<LaneAnd>},
      {"op_BitwiseOr", binary<LaneOr>},
      {"op_ExclusiveOr", binary<LaneXor>},
      {"AndNot", binary<LaneAndNot>},
      {"op_OnesComplement", [](V v) { return v.complement(v[0]); }},
      {"ConditionalSelect", [](V v) { return v.select(v[0], v[1], v[2]); }},
      {"op_LeftShift", [](V v) { return v.shift_left(v[0], v.call[1]); }},
      {"op_RightShift", [](V v) { return v.shift_right(v[0], v.call[1], false); }},
      {"op_UnsignedRightShift", [](V v) { return v.shift_right(v[0], v.call[1], true); }},
      {"ExtractMostSignificantBits", [](V v) { return v.sign_bits(v[0]); }},

      {"op_Equality", all<Equal>},
      {"op_Inequality", not_all<Equal>},
      {"Equals", each<Equal>},
      {"EqualsAny", any<Equal>},
      {"LessThan", each<Less>},
      {"LessThanAll", all<Less>},
      {"LessThanAny", any<Less>},
      {"LessThanOrEqual", each<LessEqual>},
      {"LessThanOrEqualAll", all<LessEqual>},
      {"LessThanOrEqualAny", any<LessEqual>},
      {"GreaterThan", each<Greater>},
      {"GreaterThanAll", all<Greater>},
      {"GreaterThanAny", any<Greater>},
      {"GreaterThanOrEqual", each<GreaterEqual>},
      {"GreaterThanOrEqualAll", all<GreaterEqual>},
      {"GreaterThanOrEqualAny", any<GreaterEqual>},

      {"WidenLower", widen<0>},
      {"WidenUpper", widen<1>},
      {"Narrow", [](V v) { return v.is_float() ? nullptr : v.narrow(v[0], v[1]); }},
      {"NarrowWithSaturation", narrow_saturating},
      {"PackSources", narrow_saturating},
      {"ConvertToSingle", [](V v) { return v.is_unsigned ? nullptr : v.emit(LanesToFloats, {v[0]}); }},
      {"Shuffle", shuffle},
      {"ShuffleNative", shuffle},
      {"ConcatLowerLower", concatenate<0, 0>},
      {"ConcatLowerUpper", concatenate<0, 1>},
      {"ConcatUpperLower", concatenate<1, 0>},
      {"ConcatUpperUpper", concatenate<1, 1>},
      {"ZipLower", zip<0>},
      {"ZipUpper", zip<1>},
      {"UnzipEven", unzip<0>},
      {"UnzipOdd", unzip<1>},
      {"Reverse", reverse},
      {"GetLower", half<0>},
      {"GetUpper", half<1>},
      {"WithLower", with_half<0>},
      {"WithUpper", with_half<1>},
      {"ToVector256", extend_with_zeros},
      {"ToVector256Unsafe", extend_with_zeros},

      {"Create", create},
      {"CreateScalar", [](V v) { return v.insert(v.constant(0), 0, v.call[0]); }},
      {"CreateScalarUnsafe", [](V v) { return v[0]; }},
      {"AsVector128Unsafe", from_floats},
      {"AsVector128", as_vector128},
      {"get_Zero", [](V v) { return v.constant(0); }},
      {"get_AllBitsSet", [](V v) { return v.constant(UINT64_MAX); }},
      {"get_Indices", indices},
      {"get_Count", [](V v) { return v.call.graph.i32(v.lane_count()); }},
      {"ToScalar", [](V v) { return v.extract(v[0], 0); }},
      {"GetElement", [](V v) { return has_constant_lane(v) ? v.extract(v[0], v.call[1]->immediate) : nullptr; }},
      {"WithElement",
       [](V v) { return has_constant_lane(v) ? v.insert(v[0], v.call[1]->immediate, v.call[2]) : nullptr; }},
      {"Load", load},
      {"LoadUnsafe", load},
      {"Store", store},
      {"StoreUnsafe", store},
  };
  const auto found = rules.find(name);
  if (found != rules.end()) return found->second;
  return is_vector_cast(name) || name == "op_Explicit" ? reinterpreted : nullptr;
}

bool fits(std::string_view class_name, unsigned width_in_bytes) {
  if (class_name.starts_with("Vector512") || (class_name.starts_with("Vector64") && !os::has_short_vectors))
    return false;
  return width_in_bytes >= (class_name.starts_with("Vector256") ? 32 : 16);
}

Instruction* expand_by_name(const VectorCall& v) {
  if (Instruction* native = expand_native_vector_operation(v)) return native;
  const Rule rule = rule_for(v.call.name);
  return rule ? rule(v) : nullptr;
}

}  // namespace

Expansion expand_vector(const IntrinsicCall& call) {
  const bool accelerates = fits(call.method->owner()->name(), os::widest_vector_in_bytes());
  if (call.name == "get_IsHardwareAccelerated" || call.name == "get_IsVectorizationSupported")
    return call.truth(accelerates && fits(call.method->owner()->name(), os::instruction_limits().accelerated_in_bytes));
  const bool is_short = call.method->owner()->name().starts_with("Vector64");
  vm::Type* vector = accelerates && call.method->is_static() ? first_vector_of(call, is_short) : nullptr;
  if (!vector) return std::nullopt;
  const VectorCall v(call, is_short ? ValueType::V128 : vector_type_of(vector), vector->instantiation()[0]);
  return v.finish(is_short && !serves_short_vectors(call.name) ? expand_short_vector(v) : expand_by_name(v));
}

}  // namespace hunch::jit
