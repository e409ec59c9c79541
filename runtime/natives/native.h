#pragma once

#include <span>
#include <string_view>
#include <type_traits>

#include "vm/exceptions/guarded.h"
#include "vm/loader/world.h"
#include "vm/threads/thread.h"

namespace hunch::runtime {

// A C++ function that stands behind a CoreLib method.
//
// A QCall is named by its entry point ("Buffer_MemMove"). An FCall is named "Namespace.Type::Method", with
// "Outer+Inner" for a nested type and, where overloads need telling apart, "/N" appended (N parameters) or their types,
// as in "(object, int)". A name of that form also replaces a method that has IL.
//
// The function takes the managed parameters, `this` first, by the platform's C convention. It runs in managed
// mode, so it may touch references, and must root those it keeps across an allocation, a call or a wait.
struct Native {
  std::string_view name;
  const void* function;
  bool is_leaf;
  std::string_view signature;  // The `passing_code` of the result, and then of each parameter.
};

// What the C convention sees of a type: whether it is a float, and its size.
constexpr char passing_code(size_t size_in_bytes, bool is_float) {
  return static_cast<char>(size_in_bytes | (is_float ? 0x80 : 0));
}

template <typename T>
inline constexpr char passing_code_of =
    passing_code(sizeof(T), std::is_floating_point_v<T>);  // NOLINT(bugprone-sizeof-expression)
template <>
inline constexpr char passing_code_of<void> = 0;

template <typename Result, typename... Parameters>
std::string_view signature_of(Result (*)(Parameters...)) {
  static constexpr char codes[] = {passing_code_of<Result>, passing_code_of<Parameters>...};
  return {codes, sizeof(codes)};
}

// `function` may allocate, block, call managed code and throw vm::Failure.
template <auto function>
Native native(std::string_view name) {
  return {name, vm::guarded<function>(), false, signature_of(function)};
}

// `function` does none of those, so it is called with no transition.
template <auto function>
Native leaf(std::string_view name) {
  return {name, vm::leaf_address<function>(), true, signature_of(function)};
}

using NativeList = std::span<const Native>;

inline vm::World& this_world() { return vm::Thread::current().world(); }

}  // namespace hunch::runtime
