#pragma once

#include <string_view>

#include "runtime/inspection/workspace.h"
#include "vm/metadata/element_type.h"

// C#'s arithmetic on primitives, unchecked.
namespace hunch::runtime::inspection {

struct Number {
  __extension__ using Whole = __int128;  // It holds both a long and a ulong.

  vm::ElementType type;
  Whole whole = 0;
  double real = 0;

  // Nothing unless it is a character, an integer, a float or an enum.
  static std::optional<Number> of(const Value& value);

  bool is_real() const { return type == vm::ElementType::R4 || type == vm::ElementType::R8; }
  Number as(vm::ElementType other) const;

  // `named` is the type itself, or an enum of it. Null stands for the first.
  Value to_value(Workspace& workspace, vm::Type* named = nullptr) const;
};

// Whether C# converts without a cast.
bool widens(vm::ElementType from, vm::ElementType to);

// Nothing if the operator does not apply.
std::optional<Number> compute(std::string_view operation, Number operand);
std::optional<Number> compute(std::string_view operation, Number left, Number right);
std::optional<bool> compare(std::string_view operation, Number left, Number right);

}  // namespace hunch::runtime::inspection
