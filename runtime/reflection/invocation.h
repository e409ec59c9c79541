#pragma once

#include <span>

#include "runtime/reflection/handles.h"

namespace hunch::runtime {

// A value as reflection hands it out: boxed, or in a System.Reflection.Pointer. `address` may point into the heap.
Object* box_for_reflection(Type* type, const void* address);

// Allocates an instance and runs `constructor` on it. `arguments` are as for vm::invoke, less `this`, and the caller
// keeps them rooted. A Nullable<T> comes back as a boxed T or null.
Object* construct(Method* constructor, std::span<void* const> arguments);

}  // namespace hunch::runtime
