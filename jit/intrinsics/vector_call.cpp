#include "jit/intrinsics/vector_call.h"

#include <cctype>

namespace hunch::jit {
namespace {

bool is_unsigned_number(vm::Type* number) {
  using enum vm::ElementType;
  const vm::ElementType element = number->element_type();
  return element == U1 || element == U2 || element == U4 || element == U8 || element == U;
}

// Void unless it is one of the vector types, in one piece, with numbers in its lanes.
ValueType type_holding(vm::Type* type) {
  if (!type->is_value_type() || type->instantiation().size() != 1 || !type->name().starts_with("Vector"))
    return ValueType::Void;
  vm::Type* lane = type->instantiation()[0];
  const vm::ElementType element = lane->element_type();
  const bool is_number =
      lane->is_primitive() && element != vm::ElementType::Boolean && element != vm::ElementType::Char;
  const vm::ValueLayout& layout = layout_of(type);
  return is_number && layout.pieces.size() == 1 ? value_type_of(layout.pieces[0].scalar) : ValueType::Void;
}

}  // namespace

ValueType vector_type_of(vm::Type* type) {
  const ValueType held = type_holding(type);
  return is_vector(held) ? held : ValueType::Void;
}

bool is_short_vector(vm::Type* type) { return type->name() == "Vector64`1" && type_holding(type) == ValueType::F64; }

bool is_vector_cast(std::string_view name) {
  return name.starts_with("As") && (name.size() == 2 || std::isupper(name[2]) != 0);
}

VectorCall::VectorCall(const IntrinsicCall& call, ValueType type, vm::Type* number)
    : VectorBuilder(call.builder, type, layout_of(number).pieces[0].scalar, is_unsigned_number(number)), call(call) {}

Instruction* VectorCall::held(uint32_t index) const {
  return call.builder.coerce(call.arguments[index], vm::argument_layout(call.method, index)).parts[0];
}

Instruction* VectorCall::operator[](uint32_t index) const {
  if (is_vector(index)) return held(index);
  if (!is_short_vector(call.parameter(index))) return emit(Opcode::Splat, {call[index]});
  return VectorBuilder(call.builder, type, Scalar::F64).emit(Opcode::Splat, {held(index)});
}

Instruction* VectorCall::address_at(uint32_t index) const {
  Instruction* base = call.checked_pointer(index);
  return index + 1 == count() ? base : call.builder.element_address(base, call[index + 1], lane_size(), 0);
}

Expansion VectorCall::finish(Instruction* result) const {
  if (!result) return std::nullopt;
  const vm::ValueLayout* layout = vm::result_layout(return_type());
  if (!layout) return Value();
  if (!layout->is_struct) return result;
  if (result->type == ValueType::V128 && is_short_vector(return_type()))
    result = VectorBuilder(call.builder, result->type, Scalar::F64).extract(result, 0);
  if (type_holding(return_type()) != result->type) return std::nullopt;
  Value vector = result;
  vector.layout = layout;
  return vector;
}

vm::Type* first_vector_of(const IntrinsicCall& call, bool is_short) {
  const auto counts = [&](vm::Type* type) {
    return is_short ? is_short_vector(type) : vector_type_of(type) != ValueType::Void;
  };
  const vm::Signature& signature = call.method->signature();
  for (vm::Type* parameter : signature.parameters) {
    if (counts(parameter)) return parameter;
  }
  if (counts(signature.return_type)) return signature.return_type;
  return counts(call.method->owner()) ? call.method->owner() : nullptr;
}

}  // namespace hunch::jit
