#pragma once

#include "jit/intrinsics/vector_call.h"

// The classes under System.Runtime.Intrinsics.X86 and .Arm. Each architecture's folder defines these functions.
namespace hunch::jit {

// `name` is a class that is not nested, `part` one nested in it or empty, and `family` the last word of its namespace.
bool supports_instruction_set(std::string_view family, std::string_view name, std::string_view part);

// For a static method of a class that is supported. Returns nothing for one whose IL does the work.
Expansion expand_instruction(const IntrinsicCall& call);

// For a method of the portable vector classes that this architecture does in a way of its own. Otherwise null.
Instruction* expand_native_vector_operation(const VectorCall& v);
// The same, for a method of Math, MathF, Single or Double whose first parameter is a float.
Instruction* expand_native_float_operation(const IntrinsicCall& call);

}  // namespace hunch::jit
