#include "jit/intrinsics/vector_call.h"

namespace hunch::jit {
namespace {

bool is_unsigned_number(vm::Type* number) {
  using enum vm::ElementType;
  const vm::ElementType element = number->element_type();
  return element == U1 || element == U2 || element == U4 || element == U8 || element == U;
}

}  // namespace

ValueType vector_type_of(vm::Type* type) {
  if (!type->is_value_type() || type->instantiation().size() != 1 || !type->name().starts_with("Vector"))
    return ValueType::Void;
  vm::Type* lane = type->instantiation()[0];
  const vm::ElementType element = lane->element_type();
  const bool is_number =
      lane->is_primitive() && element != vm::ElementType::Boolean && element != vm::ElementType::Char;
  const vm::ValueLayout& layout = layout_of(type);
  return is_number && layout.is_vector() ? value_type_of(layout.pieces[0].scalar) : ValueType::Void;
}

VectorCall::VectorCall(const IntrinsicCall& call, ValueType type, vm::Type* number)
    : VectorBuilder(call.builder, type, layout_of(number).pieces[0].scalar, is_unsigned_number(number)), call(call) {}

Instruction* VectorCall::operator[](uint32_t index) const {
  if (!is_vector(index)) return emit(Opcode::Splat, {call[index]});
  return call.builder.vector_in(call.builder.coerce(call.arguments[index], vm::argument_layout(call.method, index)));
}

Expansion VectorCall::finish(Instruction* result) const {
  if (!result) return std::nullopt;
  const vm::ValueLayout* layout = vm::result_layout(return_type());
  if (!layout) return Value();
  if (!layout->is_struct) return result;
  if (vector_type_of(return_type()) != result->type) return std::nullopt;
  return call.builder.hold_vector(*layout, result);
}

vm::Type* first_vector_of(const IntrinsicCall& call) {
  const vm::Signature& signature = call.method->signature();
  for (vm::Type* parameter : signature.parameters) {
    if (vector_type_of(parameter) != ValueType::Void) return parameter;
  }
  if (vector_type_of(signature.return_type) != ValueType::Void) return signature.return_type;
  return vector_type_of(call.method->owner()) != ValueType::Void ? call.method->owner() : nullptr;
}

}  // namespace hunch::jit
