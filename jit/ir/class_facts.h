#pragma once

#include "vm/types/type.h"

namespace hunch::jit {

// Whether only objects of exactly this class are instances of it.
inline bool has_no_subtypes(const vm::Type* type) {
  return type->is_sealed() && !type->is_array() && !type->has_variance();
}

}  // namespace hunch::jit
