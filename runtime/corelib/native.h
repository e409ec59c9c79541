#pragma once

#include <span>
#include <string_view>

#include "vm/code/guarded.h"

namespace hunch::runtime {

// A C++ function that stands behind a CoreLib method.
//
// A QCall is named by its entry point ("Buffer_MemMove"). An FCall is named "Namespace.Type::Method", with
// "Outer+Inner" for a nested type and "/N" appended (N parameters) where overloads need telling apart. A name of
// that form also replaces a method that has IL.
//
// The function takes the managed parameters, `this` first, by the platform's C convention. It runs in managed
// mode, so it may touch references, and must root those it keeps across an allocation, a call or a wait.
struct Native {
  std::string_view name;
  const void* function;
  bool is_leaf;
};

// `function` may allocate, block, call managed code and throw vm::Failure.
template <auto function>
Native native(std::string_view name) {
  return {name, vm::guarded<function>(), false};
}

// `function` does none of those, so it is called with no transition.
template <auto function>
Native leaf(std::string_view name) {
  return {name, reinterpret_cast<const void*>(function), true};
}

using NativeList = std::span<const Native>;

}  // namespace hunch::runtime
