#pragma once

#include "runtime/inspection/workspace.h"

// C#'s conversions, and the choice among overloads that rests on them.
namespace hunch::runtime::inspection {

// What the programmer may leave unsaid. An integer also becomes any smaller one that it fits in, as a constant does.
Value convert(Workspace& workspace, const Value& value, vm::Type* target);

Value cast(Workspace& workspace, const Value& value, vm::Type* target);

// Converts the value, and stores it or gives it to the setter.
void assign(Workspace& workspace, const Place& place, const Value& value);

struct Overload {
  vm::Method* method;            // With its type arguments inferred.
  std::vector<Value> arguments;  // Converted, and with the optional ones. No `this`.
};

// The candidate that suits the arguments best, and of equals the first. Nothing if none does.
std::optional<Overload> choose_overload(Workspace& workspace, std::span<vm::Method* const> candidates,
                                        std::span<const Value> arguments);

}  // namespace hunch::runtime::inspection
