#pragma once

#include "jit/values/value_builder.h"

// A boxed Nullable<T> is a boxed T, or null.
namespace hunch::jit {

Instruction* box_nullable(ValueBuilder& builder, vm::Type* type, const Value& value);

// Returns the address of a temporary.
Instruction* unbox_nullable(ValueBuilder& builder, vm::Type* type, Instruction* object);

}  // namespace hunch::jit
