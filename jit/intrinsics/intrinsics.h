#pragma once

#include <optional>

#include "jit/values/value_builder.h"

namespace hunch::jit {

// Builds the effect of calling a CoreLib method in place, in either tier. Some have no usable IL, and others must fold
// before the branch that tests them is imported. Returns nothing, having built nothing, for any other method.
// Fails with PlatformNotSupported for an instruction of a class that is not supported.
std::optional<Value> expand_intrinsic(ValueBuilder& builder, vm::Method* method, std::span<const Value> arguments);

// Whether a call whose last argument is `length` moves, clears or compares so few bytes that it is expanded.
bool is_short_block_operation(vm::Method* method, const Instruction* length);

// memmove and memset, on memory without references. `size` is an I64.
void copy_bytes(ValueBuilder& builder, Instruction* to, Instruction* from, Instruction* size);
void fill_bytes(ValueBuilder& builder, Instruction* to, Instruction* value, Instruction* size);

}  // namespace hunch::jit
