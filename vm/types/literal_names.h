#pragma once

#include "vm/types/lookup_table.h"

// Finding a member by a name that is written in the runtime's source. The answer is kept in the type's lookup table,
// under the name's address, so asking again is one probe.
namespace hunch::vm {

struct LiteralName {
  consteval LiteralName(const char* literal) : text(literal) {}  // NOLINT(google-explicit-constructor)

  const char* text;
};

// These search, and add to the table.
Field* remember_field(Type* type, LiteralName name);
Method* remember_method(Type* type, LiteralName name);

// Like Type::find_field and Type::find_method.
inline Field* named_field(Type* type, LiteralName name) {
  const std::optional<uintptr_t> known = find_in_lookup_table(type, name.text);
  return known ? reinterpret_cast<Field*>(*known) : remember_field(type, name);
}

inline Method* named_method(Type* type, LiteralName name) {
  const std::optional<uintptr_t> known = find_in_lookup_table(type, name.text);
  return known ? reinterpret_cast<Method*>(*known) : remember_method(type, name);
}

}  // namespace hunch::vm
