#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "vm/jit_interface/output.h"

namespace hunch::jit {

struct Instruction;

// Which inlined method each byte of optimised code belongs to. Safepoints say that only of themselves, and a profiler
// stops a thread anywhere.
struct CodeOrigins {
  struct Range {
    uint32_t code_offset;  // It reaches to the next one.
    uint16_t method;       // In `methods`.
  };

  std::vector<Range> ranges;
  // As in vm::Code. One with a null method stands for the call that its caller makes when its guesses miss.
  std::vector<vm::InlinedMethod> methods;
};

struct EmittedInstruction {
  uint32_t offset;
  const Instruction* instruction;  // Null for the slow path of a prologue.
};

// Empty if all of the code is plainly that of `compiled`.
CodeOrigins find_origins(vm::Method* compiled, std::span<const EmittedInstruction> emitted);

}  // namespace hunch::jit
