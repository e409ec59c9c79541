#pragma once

#include "vm/types/type.h"

// Loading asks of a type only what it needs, so a faulty one could go unnoticed. .NET refuses such a type as soon as it
// is named, and programs rely on that: a plug-in that was built for an older interface fails in GetTypes. So a type is
// validated when IL from outside the class library names it, and when reflection first exposes it.
namespace hunch::vm {

// A bit of Type::AuxiliaryData::flags that CoreLib does not use.
constexpr uint32_t validated_flag = 0x40000000;

inline bool is_validated(const Type* type) {
  return (type->auxiliary_data->flags.load(std::memory_order_relaxed) & validated_flag) != 0;
}

// Throws what .NET's loader throws if there is a fault in `type` or in what it is made of: its definition, arguments,
// element, bases, constraints and the structs in its fields. Only success is remembered.
void validate(Type* type);

}  // namespace hunch::vm
