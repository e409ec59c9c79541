#include <cmath>

#include "base/os_processor.h"
#include "jit/intrinsics/instruction_sets.h"
#include "jit/values/native_calls.h"

namespace hunch::jit {
namespace {

template <typename Float>
Float fuse(Float a, Float b, Float c) {
  return std::fma(a, b, c);
}

bool is_float_type(vm::Type* type) {
  return type->element_type() == vm::ElementType::R4 || type->element_type() == vm::ElementType::R8;
}

Instruction* unary(const IntrinsicCall& call, Opcode opcode) {
  return call.builder.emit(opcode, call[0]->type, {call[0]});
}

Expansion expand_float_function(const IntrinsicCall& call) {
  const std::string_view name = call.name;
  const auto round = [&](Rounding rounding) {
    return call.builder.emit_with_immediate(Opcode::Round, call[0]->type, {call[0]}, static_cast<int64_t>(rounding));
  };
  const auto reciprocal = [&](Instruction* value) {
    return call.builder.binary(Opcode::Div, call.graph.floating_point(value->type, 1), value);
  };
  if (name == "Sqrt") return unary(call, Opcode::Sqrt);
  if (name == "Abs") return unary(call, Opcode::Abs);
  if (name == "Floor") return round(Rounding::Down);
  if (name == "Ceiling") return round(Rounding::Up);
  if (name == "Round") return round(Rounding::Nearest);
  if (name == "Truncate") return round(Rounding::TowardZero);
  if (name == "ReciprocalEstimate") return reciprocal(call[0]);
  if (name == "ReciprocalSqrtEstimate") return reciprocal(unary(call, Opcode::Sqrt));
  return std::nullopt;
}

Instruction* expand_multiply_add(const IntrinsicCall& call) {
  if (Instruction* native = expand_native_float_operation(call)) return native;
  const VectorCall v(call, ValueType::V128, call.parameter(0));
  return v.extract(v.emit(Opcode::LaneMultiplyAdd, {v[0], v[1], v[2]}), 0);
}

// The library's own code branches on the sign, which is often unpredictable.
Instruction* expand_integer_abs(const IntrinsicCall& call) {
  ValueBuilder& builder = call.builder;
  Instruction* zero = call.graph.zero(call[0]->type);
  Instruction* result = builder.select(Condition::Less, call[0], zero, unary(call, Opcode::Neg), call[0]);
  Block* overflow = call.graph.add_block(builder.block()->region);
  Block* rest = call.graph.add_block(builder.block()->region);
  builder.branch(Condition::Less, result, zero, overflow, rest, 0);
  builder.move_to(overflow);
  builder.call_method(call.method->owner()->find_method("ThrowNegateTwosCompOverflow"), {});
  builder.unreachable();
  builder.move_to(rest);
  return result;
}

}  // namespace

Expansion expand_math(const IntrinsicCall& call) {
  using enum vm::ElementType;
  if (call.arguments.size() == 1 && is_float_type(call.parameter(0))) return expand_float_function(call);
  if (call.name == "FusedMultiplyAdd" && os::widest_vector_in_bytes() != 0) return expand_multiply_add(call);
  if (call.arguments.size() == 2 && is_float_type(call.parameter(0))) {
    if (Instruction* native = expand_native_float_operation(call)) return native;
  }
  if (call.name == "Abs" && call.builder.optimizes && call.parameter(0)->is_primitive() &&
      call.parameter(0)->value_size() >= 4) {
    return expand_integer_abs(call);
  }
  if (call.name != "BigMul" || call.arguments.size() != 3) return std::nullopt;
  const vm::ElementType element = call.parameter(0)->element_type();
  if ((element != I8 && element != U8) || call.parameter(1) != call.parameter(0)) return std::nullopt;
  ValueBuilder& builder = call.builder;
  builder.store(Scalar::I64, call.checked_pointer(2), 0, builder.binary(Opcode::Mul, call[0], call[1]));
  return builder.binary(Opcode::MulHigh, call[0], call[1], element == U8 ? Flag::Unsigned : Flag::None);
}

Expansion expand_float(const IntrinsicCall& call) {
  ValueBuilder& builder = call.builder;
  // .NET fuses it on every processor that can, and Lerp and the vector types show the difference.
  if (call.name == "MultiplyAddEstimate") {
    if (os::widest_vector_in_bytes() != 0) return expand_multiply_add(call);
    // The class library's own FusedMultiplyAdd may have been trimmed away.
    const void* fused = call[0]->type == ValueType::F32 ? reinterpret_cast<const void*>(fuse<float>)
                                                        : reinterpret_cast<const void*>(fuse<double>);
    return call_native(builder, call.method->signature(), CallKind::Leaf, call.graph.address_constant(fused),
                       call.arguments);
  }
  if (!call.name.starts_with("ConvertToInteger") || !call.type_argument()->is_primitive()) return std::nullopt;
  // .NET's JIT makes ConvertToInteger a cast, so a type smaller than int may wrap, although the method's IL saturates.
  const Scalar target = layout_of(call.type_argument()).pieces[0].scalar;
  if (call.name == "ConvertToInteger" && size_of(target) < 4 &&
      vm::behavior_of(call.method->world()).saturates_small_conversions)
    return std::nullopt;
  const vm::ElementType element = call.type_argument()->element_type();
  using enum vm::ElementType;
  const Flag signedness = element == U4 || element == U8 || element == U ? Flag::Unsigned : Flag::None;
  Instruction* native = signedness == Flag::None ? expand_native_float_operation(call) : nullptr;
  return builder.narrow(
      target, native ? native : builder.emit(Opcode::FloatToInt, value_type_of(target), {call[0]}, signedness));
}

Expansion expand_bit_converter(const IntrinsicCall& call) {
  if (call.name.find("Bits") == std::string_view::npos) return std::nullopt;
  vm::Type* result = call.method->signature().return_type;
  if (!is_float_type(result) && !is_float_type(call.parameter(0))) return std::nullopt;
  return call.builder.emit(Opcode::Bitcast, value_type_of(layout_of(result).pieces[0].scalar), {call[0]});
}

Expansion expand_bit_operations(const IntrinsicCall& call) {
  ValueBuilder& builder = call.builder;
  const std::string_view name = call.name;
  const auto count = [&](Opcode opcode, Instruction* value) { return builder.emit(opcode, ValueType::I32, {value}); };
  if (name == "LeadingZeroCount") return count(Opcode::LeadingZeros, call[0]);
  if (name == "TrailingZeroCount") return count(Opcode::TrailingZeros, call[0]);
  if (name == "PopCount") return count(Opcode::PopCount, call[0]);
  if (name == "RotateLeft") return builder.binary(Opcode::RotateLeft, call[0], call[1]);
  if (name == "RotateRight")
    return builder.binary(Opcode::RotateLeft, call[0], builder.emit(Opcode::Neg, ValueType::I32, {call[1]}));
  if (name != "Log2") return std::nullopt;
  const ValueType type = call[0]->type;
  Instruction* zeros = count(Opcode::LeadingZeros, builder.binary(Opcode::Or, call[0], call.graph.constant(type, 1)));
  return builder.binary(Opcode::Xor, zeros, call.graph.i32(type == ValueType::I32 ? 31 : 63));
}

Expansion expand_binary_primitives(const IntrinsicCall& call) {
  if (call.name != "ReverseEndianness" || !call.parameter(0)->is_primitive() || call.parameter(0)->value_size() < 4) {
    return std::nullopt;
  }
  return unary(call, Opcode::ByteSwap);
}

}  // namespace hunch::jit
