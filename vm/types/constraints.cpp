#include "vm/types/constraints.h"

#include <algorithm>

#include "vm/loader/module.h"
#include "vm/loader/recursion_guard.h"
#include "vm/types/casting.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::vm {
namespace {

using namespace generic_parameter_flags;

Token owner_token(Type* parameter) {
  return parameter->module()->metadata().get(column::generic_param_owner, parameter->token());
}

bool is_parameter_with(Type* type, uint32_t flags) {
  return type->is_generic_parameter() && (generic_parameter_attributes(type) & flags) != 0;
}

bool is_constructible(Type* type) {
  if (type->is_value_type() || is_parameter_with(type, default_constructor | value_type)) return true;
  const Method* constructor = type->default_constructor();
  return constructor != nullptr && constructor->is_public() && !type->is_abstract();
}

}  // namespace

bool satisfies_constraints(Type* parameter, Type* argument, const GenericContext& generics) {
  const uint32_t flags = generic_parameter_attributes(parameter);
  const bool is_struct =
      (argument->is_value_type() && !argument->is_nullable()) || is_parameter_with(argument, value_type);
  const bool is_byref_like = argument->is_byref_like() || is_parameter_with(argument, allows_byref_like);
  if ((flags & value_type) != 0 && !is_struct) return false;
  if ((flags & reference_type) != 0 && !is_known_reference_type(argument)) return false;
  if ((flags & default_constructor) != 0 && !is_constructible(argument)) return false;
  if ((flags & allows_byref_like) == 0 && is_byref_like) return false;
  return std::ranges::all_of(constraints_of(parameter),
                             [&](Type* bound) { return is_assignable(argument, bound->substitute(generics)); });
}

Method* declaring_method(Type* parameter) {
  const Token owner = owner_token(parameter);
  return table_of(owner) == Table::MethodDef ? parameter->module()->resolve_method(owner) : nullptr;
}

Type* declaring_type(Type* parameter) {
  const Method* method = declaring_method(parameter);
  return method != nullptr ? method->owner() : parameter->module()->resolve_type(owner_token(parameter));
}

std::vector<Type*> constraints_of(Type* parameter) {
  const Method* method = declaring_method(parameter);
  const GenericContext generics =
      method != nullptr ? method->generic_context() : declaring_type(parameter)->generic_context();
  Module* module = parameter->module();
  std::vector<Type*> bounds;
  for (const Token row : module->metadata().find_all(column::generic_param_constraint_owner, parameter->token())) {
    bounds.push_back(
        module->resolve_type(module->metadata().get(column::generic_param_constraint_type, row), generics));
  }
  return bounds;
}

bool is_known_reference_type(Type* type) {
  if (!type->is_generic_parameter()) return type->is_reference_type();
  const RecursionGuard guard;
  if (guard.is_too_deep()) fail_too_deep(type, "its constraints are circular");
  return is_parameter_with(type, reference_type) || std::ranges::any_of(constraints_of(type), [](Type* bound) {
           // Value types satisfy these bounds too.
           if (bound->is_interface() || bound->is(CoreType::Object)) return false;
           return !bound->is(CoreType::ValueType) && !bound->is(CoreType::Enum) && is_known_reference_type(bound);
         });
}

std::optional<uint32_t> find_violated_constraint(TypeList parameters, const GenericContext& generics) {
  for (uint32_t i = 0; i < parameters.size(); ++i) {
    if (!satisfies_constraints(parameters[i], parameters[i]->substitute(generics), generics)) return i;
  }
  return std::nullopt;
}

}  // namespace hunch::vm
