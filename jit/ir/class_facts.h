#pragma once

#include <optional>

#include "vm/jit_interface/classes.h"

namespace hunch::jit {

struct Instruction;

inline bool has_no_subtypes(const vm::Type* type) { return vm::traits_of(type).has_no_subtypes; }

// Whether an object of exactly class `type` passes a TryCast, a CheckCast or a CheckUnbox. Nothing if only running it
// can tell.
std::optional<bool> outcome_of_cast(const Instruction* cast, vm::Type* type);

// How many bytes a NewVector takes, if its length is a constant that is small enough to allocate inline.
std::optional<int32_t> constant_allocation_size(const Instruction* allocation);

}  // namespace hunch::jit
