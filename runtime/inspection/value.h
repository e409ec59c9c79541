#pragma once

#include <fmt/core.h>

#include <cstring>
#include <optional>
#include <vector>

#include "base/result.h"
#include "vm/objects/object.h"

namespace hunch::vm {
class Field;
class Method;
class Type;
}  // namespace hunch::vm

// A debugger's view of a program's data. All of this folder runs in managed mode, and gives up by throwing an Error
// that is meant for the user.
namespace hunch::runtime::inspection {

// A typed place in memory. It stays right across collections, since `base` is something that the collector updates: a
// handle, or a byref in a frame.
struct Value {
  vm::Type* type = nullptr;  // Null for the literal `null`.
  void* const* base = nullptr;
  intptr_t offset = 0;
  bool is_variable = false;  // The program would see a store to it.

  // Follows it if it is a byref.
  static Value variable_at(vm::Type* type, void* fixed_address);

  // Good until the next collection.
  uint8_t* address() const;

  template <typename T>
  T as() const {
    T value;
    std::memcpy(&value, address(), sizeof value);
    return value;
  }

  vm::Object* object() const { return type != nullptr ? as<vm::Object*>() : nullptr; }
  bool is_null() const;  // A Nullable may be too.

  // A field or an element of this very memory.
  Value part(vm::Type* part_type, intptr_t part_offset) const;
};

// What can be read, and perhaps written: a value, or else a property.
struct Place {
  Place(Value value) : value(value) {}
  Place(vm::Method* getter, vm::Method* setter, std::vector<Value> arguments)
      : getter(getter), setter(setter), arguments(std::move(arguments)) {}

  std::optional<Value> value;
  vm::Method* getter = nullptr;
  vm::Method* setter = nullptr;
  std::vector<Value> arguments;  // `this` first, and then any indices.
};

template <typename... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> reason, Args&&... arguments) {
  throw Error{fmt::format(reason, std::forward<Args>(arguments)...)};
}

// As C# spells it, with its namespace.
std::string name_of(vm::Type* type);

bool is_decimal(const vm::Type* type);
bool is_span(const vm::Type* type);

}  // namespace hunch::runtime::inspection
