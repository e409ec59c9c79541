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
//
// Reflection asks this before it instantiates. The loader does not ask it of IL, which a compiler has checked.
std::optional<uint32_t> find_violated_constraint(TypeList parameters, const GenericContext& generics);

}  // namespace hunch::vm
