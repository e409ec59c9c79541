#pragma once

#include "jit/values/body_builder.h"

namespace hunch::jit {

// Builds the body of a method that has no IL, or whose IL the runtime replaces: stubs, natives, P/Invokes, intrinsics,
// and the methods of arrays and delegates. Returns false, having added nothing, if the IL is to be used.
bool build_synthetic_body(BodyBuilder& builder);

// The accessor `method` (Get, Set or Address) of an array type, expanded in place.
Value access_array(ValueBuilder& builder, vm::Method* method, std::span<const Value> arguments, bool is_readonly);

}  // namespace hunch::jit
