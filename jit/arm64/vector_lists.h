#pragma once

#include "jit/arm64/arm_call.h"

// The methods that load, store or look in up to four vectors at once. Their own instructions want consecutive
// registers, which the allocator cannot promise, so each is composed of instructions on single vectors.
namespace hunch::jit::arm64 {

Value expand_load(const ArmCall& v);
void expand_store(const ArmCall& v);
Instruction* expand_table_lookup(const ArmCall& v);

}  // namespace hunch::jit::arm64
