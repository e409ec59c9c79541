#pragma once

#include <optional>

#include "vm/types/type.h"

namespace hunch::jit {

struct Instruction;

// Whether only objects of exactly this class are instances of it.
inline bool has_no_subtypes(const vm::Type* type) {
  return type->is_sealed() && !type->is_array() && !type->has_variance() && !type->is_nullable();
}

// Whether an object of exactly class `type` passes a TryCast, a CheckCast or a CheckUnbox. Nothing if only running it
// can tell.
std::optional<bool> outcome_of_cast(const Instruction* cast, vm::Type* type);

// How many bytes a NewVector takes, if its length is a constant that is small enough to allocate inline.
std::optional<int32_t> constant_allocation_size(const Instruction* allocation);

}  // namespace hunch::jit
