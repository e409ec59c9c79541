#pragma once

#include <optional>
#include <vector>

#include "vm/types/signature.h"

namespace hunch::vm {

class Method;

// The generic definition that declares a parameter: a type, or a method and its type.
Type* declaring_type(Type* parameter);
Method* declaring_method(Type* parameter);  // Null for a type's parameter.

// The types that a parameter's arguments must be assignable to.
std::vector<Type*> constraints_of(Type* parameter);

// Whether `type` is a reference type, or a parameter that only reference types can stand for.
bool is_known_reference_type(Type* type);

// Whether `argument` may stand for `parameter`, whose bounds may name the variables in `generics`.
bool satisfies_constraints(Type* parameter, Type* argument, const GenericContext& generics);

// The position of the first of `parameters` whose argument in `generics` breaks its constraints.
std::optional<uint32_t> find_violated_constraint(TypeList parameters, const GenericContext& generics);

// If an argument breaks its constraints, these throw a TypeLoad failure and a Verification failure.
void check_constraints(Type* type);
void check_constraints(Method* method);

// Whether the generic method `body`, of a definition, demands no more of its arguments than `declaration` does.
bool accepts_all_arguments_of(Method* body, Method* declaration);

}  // namespace hunch::vm
