// The class library reaches arm64's vectors through the portable classes alone.
#include "jit/intrinsics/instruction_sets.h"

namespace hunch::jit {

bool supports_instruction_set(std::string_view /*family*/, std::string_view /*name*/, std::string_view /*part*/) {
  return false;
}

Expansion expand_instruction(const IntrinsicCall& /*call*/) { vm::fail(vm::FailureKind::PlatformNotSupported); }

Instruction* expand_native_vector_operation(const VectorCall& /*v*/) { return nullptr; }

Instruction* expand_native_float_operation(const IntrinsicCall& /*call*/) { return nullptr; }

}  // namespace hunch::jit
