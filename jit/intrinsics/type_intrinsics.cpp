#include "jit/intrinsics/families.h"
#include "jit/ir/fold.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

// The type that a value is known to be the `typeof` of, or null.
vm::Type* constant_type(const Value& value) {
  const Instruction* object = value.parts[0];
  return object->is_constant() && object->symbol == Symbol::TypeObject ? object->class_type : nullptr;
}

// The Type* behind a value that is `typeof(T)` or `x.GetType()`, or null. Those compare without their objects.
Instruction* type_pointer(Graph& graph, const Value& value) {
  if (vm::Type* type = constant_type(value)) return graph.type_constant(type);
  const Instruction* object = value.parts[0];
  const bool is_get_type = object->is(Opcode::Call) && object->call->is_droppable;
  return is_get_type && object->operand(0)->is(Opcode::TypeOf) ? object->operand(0) : nullptr;
}

bool is_integer_like(vm::Type* type) {
  const vm::ElementType element = type->underlying_element_type();
  return is_primitive(element) && element != vm::ElementType::R4 && element != vm::ElementType::R8;
}

bool is_signed(vm::Type* type) {
  using enum vm::ElementType;
  const vm::ElementType element = type->underlying_element_type();
  return element == I1 || element == I2 || element == I4 || element == I8 || element == I;
}

}  // namespace

Expansion expand_object(const IntrinsicCall& call) {
  if (call.name == ".ctor") return Value();
  if (call.name != "GetType") return std::nullopt;
  if (vm::Type* known = exact_class_of(call.checked_pointer(0))) return call.builder.type_object(known);
  vm::World& world = call.method->world();
  vm::Type* pointer = vm::find_core_type(world, "System.Runtime.CompilerServices", "MethodTable")->pointer_type();
  vm::Method* finder =
      vm::core_type(world, vm::CoreType::RuntimeTypeHandle)->find_method("GetRuntimeType", {&pointer, 1});
  Operands operands;
  operands.push_back(call.graph.arena, call.builder.type_of(call[0]));
  return call.builder.finish_call({.kind = CallKind::Direct, .method = finder, .guess = -1, .is_droppable = true},
                                  operands, &layout_of(Scalar::Ref), nullptr);
}

Expansion expand_type(const IntrinsicCall& call) {
  const std::string_view name = call.name;
  if (name == "GetTypeFromHandle") return call.arguments[0].scalar();
  if (name == "op_Equality" || name == "op_Inequality") {
    Instruction* left = type_pointer(call.graph, call.arguments[0]);
    Instruction* right = type_pointer(call.graph, call.arguments[1]);
    if (!left || !right) return std::nullopt;
    return call.builder.compare(name == "op_Equality" ? Condition::Equal : Condition::NotEqual, left, right);
  }
  vm::Type* type = call.method->is_static() ? nullptr : constant_type(call.arguments[0]);
  if (!type || type->contains_generic_parameters()) return std::nullopt;
  if (name == "get_IsValueType") return call.truth(type->is_value_type());
  if (name == "get_IsPrimitive") return call.truth(type->is_primitive());
  if (name == "get_IsEnum") return call.truth(type->is_enum());
  if (name == "get_IsByRefLike") return call.truth(type->is_byref_like());
  if (name == "GetEnumUnderlyingType" && type->is_enum()) return call.builder.type_object(type->underlying_type());
  return std::nullopt;
}

// Both boxes were just made, and nothing else needs them.
Expansion expand_enum(const IntrinsicCall& call) {
  if (call.name != "HasFlag") return std::nullopt;
  vm::Type* type = exact_class_of(call[0]);
  if (!type || type != exact_class_of(call[1]) || !is_never_null(call[1]) || !is_integer_like(type))
    return std::nullopt;
  ValueBuilder& builder = call.builder;
  Instruction* value = builder.load_value(layout_of(type), call[0], vm::offsets::object_data).scalar();
  Instruction* flag = builder.load_value(layout_of(type), call[1], vm::offsets::object_data).scalar();
  return builder.compare(Condition::Equal, builder.binary(Opcode::And, value, flag), flag);
}

Expansion expand_runtime_helpers(const IntrinsicCall& call) {
  ValueBuilder& builder = call.builder;
  const std::string_view name = call.name;
  if (name == "GetMethodTable") return builder.type_of(call.checked_pointer(0));
  if (name == "IsReferenceOrContainsReferences") return call.truth(!layout_of(call.type_argument()).traced.empty());
  if (name == "IsBitwiseEquatable") return call.truth(is_integer_like(call.type_argument()));
  if (name == "IsKnownConstant") return call.truth(false);
  if (name == "EnumEquals" && is_integer_like(call.type_argument()))
    return builder.compare(Condition::Equal, call[0], call[1]);
  if (name != "EnumCompareTo" || !is_integer_like(call.type_argument())) return std::nullopt;
  // The small integers' CompareTo returns the difference.
  if (call.type_argument()->value_size() < 4) return builder.binary(Opcode::Sub, call[0], call[1]);
  const Condition greater = is_signed(call.type_argument()) ? Condition::Greater : Condition::Above;
  Instruction* is_greater = builder.compare(greater, call[0], call[1]);
  return builder.binary(Opcode::Sub, is_greater, builder.compare(greater, call[1], call[0]));
}

}  // namespace hunch::jit
