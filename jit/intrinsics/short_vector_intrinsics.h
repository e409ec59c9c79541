#pragma once

#include "jit/intrinsics/vector_call.h"

// Vector64, where the processor has such vectors. A method works on V128s that hold its operands twice over.
namespace hunch::jit {

// Whether what Vector128's method of that name makes of those has the answer in its lower half.
bool serves_short_vectors(std::string_view name);

// For the other methods. Returns null to leave the call to its IL.
Instruction* expand_short_vector(const VectorCall& v);

}  // namespace hunch::jit
