#include "vm/types/constraints.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/function_ref.h"
#include "vm/failure.h"
#include "vm/loader/module.h"
#include "vm/loader/recursion_guard.h"
#include "vm/types/casting.h"
#include "vm/types/interface_dispatch.h"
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

// Whether a bound of `parameter` passes `test`, or a bound of a parameter that bounds it, and so on.
bool has_bound(Type* parameter, FunctionRef<bool(Type*)> test) {
  const RecursionGuard guard;
  if (guard.is_too_deep()) fail_too_deep(parameter, "its constraints are circular");
  return std::ranges::any_of(constraints_of(parameter), [&](Type* bound) {
    return test(bound) || (bound->is_generic_parameter() && has_bound(bound, test));
  });
}

bool is_known_struct(Type* type) {
  const auto is_struct = [](Type* other) {
    return (other->is_value_type() && !other->is_nullable()) || is_parameter_with(other, value_type);
  };
  return is_struct(type) || (type->is_generic_parameter() && has_bound(type, is_struct));
}

bool is_constructible(Type* type) {
  if (type->is_value_type() || is_parameter_with(type, default_constructor) || is_known_struct(type)) return true;
  const Method* constructor = type->default_constructor();
  return constructor != nullptr && constructor->is_public() && !type->is_abstract();
}

// Only an interface or an abstract class can be assignable to `bound` and still lack its static methods.
bool has_static_methods_of(Type* bound, Type* argument) {
  if (!bound->is_interface() || !argument->is_abstract()) return true;
  constexpr uint32_t static_abstract = member_flags::is_static | method_flags::is_abstract;
  for (const Token token : bound->shared()->methods) {
    if ((bound->module()->metadata().get(column::method_def_flags, token) & static_abstract) != static_abstract)
      continue;
    Method* method = bound->method_for(token);
    if (find_class_implementation(argument, method) == nullptr && !has_default_implementation(argument, method))
      return false;
  }
  return true;
}

}  // namespace

bool satisfies_constraints(Type* parameter, Type* argument, const GenericContext& generics) {
  const uint32_t flags = generic_parameter_attributes(parameter);
  if ((flags & value_type) != 0 && !is_known_struct(argument)) return false;
  if ((flags & reference_type) != 0 && !is_known_reference_type(argument)) return false;
  if ((flags & default_constructor) != 0 && !is_constructible(argument)) return false;
  if ((flags & allows_byref_like) == 0 && argument->is_byref_like()) return false;
  return std::ranges::all_of(constraints_of(parameter), [&](Type* open_bound) {
    Type* bound = open_bound->substitute(generics);
    return is_assignable(argument, bound) && has_static_methods_of(bound, argument);
  });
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
  Module* module = parameter->module();
  const TokenRange rows = module->metadata().find_all(column::generic_param_constraint_owner, parameter->token());
  if (rows.empty()) return {};
  const Method* method = declaring_method(parameter);
  const GenericContext generics =
      method != nullptr ? method->generic_context() : declaring_type(parameter)->generic_context();
  std::vector<Type*> bounds;
  for (const Token row : rows) {
    bounds.push_back(
        module->resolve_type(module->metadata().get(column::generic_param_constraint_type, row), generics));
  }
  return bounds;
}

// A bound that is itself a `class` parameter proves nothing: it may stand for an interface.
bool is_known_reference_type(Type* type) {
  if (!type->is_generic_parameter()) return type->is_reference_type();
  return is_parameter_with(type, reference_type) || has_bound(type, [](Type* bound) {
           // Value types satisfy these bounds too.
           if (bound->is_interface() || bound->is(CoreType::Object)) return false;
           return !bound->is(CoreType::ValueType) && !bound->is(CoreType::Enum) && bound->is_reference_type();
         });
}

std::optional<uint32_t> find_violated_constraint(TypeList parameters, const GenericContext& generics) {
  for (uint32_t i = 0; i < parameters.size(); ++i) {
    if (!satisfies_constraints(parameters[i], parameters[i]->substitute(generics), generics)) return i;
  }
  return std::nullopt;
}

void check_constraints(Type* type) {
  Type* definition = type->definition();
  const auto index = find_violated_constraint(definition->instantiation(), type->generic_context());
  if (!index) return;
  fail(FailureKind::TypeLoad,
       fmt::format("GenericArguments[{}], '{}', on '{}' violates the constraint of type parameter '{}'.", *index,
                   type->instantiation()[*index]->full_name(), definition->full_name(),
                   definition->instantiation()[*index]->name()));
}

void check_constraints(Method* method) {
  const TypeList parameters = method->uninstantiated()->instantiation();
  const auto index = find_violated_constraint(parameters, method->generic_context());
  if (!index) return;
  fail(FailureKind::Verification,
       fmt::format("Method {}.{}: type argument '{}' violates the constraint of type parameter '{}'.",
                   method->owner()->full_name(), method->name(), method->instantiation()[*index]->full_name(),
                   parameters[*index]->name()));
}

bool accepts_all_arguments_of(Method* body, Method* declaration) {
  const GenericContext promised_generics{declaration->owner()->instantiation(), body->instantiation()};
  for (size_t i = 0; i < body->instantiation().size(); ++i) {
    const uint32_t demanded = generic_parameter_attributes(body->instantiation()[i]);
    uint32_t promised = generic_parameter_attributes(declaration->instantiation()[i]);
    if ((promised & value_type) != 0) promised |= default_constructor;
    if ((demanded & ~promised & (reference_type | value_type | default_constructor)) != 0) return false;
    if ((promised & ~demanded & allows_byref_like) != 0) return false;
    for (Type* bound : constraints_of(body->instantiation()[i])) {
      if (bound->is(CoreType::Object) || (bound->is(CoreType::ValueType) && (promised & value_type) != 0)) continue;
      const auto is_same = [&](Type* other) { return other->substitute(promised_generics) == bound; };
      if (std::ranges::none_of(constraints_of(declaration->instantiation()[i]), is_same)) return false;
    }
  }
  return true;
}

}  // namespace hunch::vm
