#pragma once

#include <cstdint>
#include <span>

#include "vm/jit_interface/output.h"

// The instructions that change while threads may be running them. Each architecture's folder defines these.
namespace hunch::jit {

class MacroAssembler;

// Turns the jump at `offset` into an instruction that changes only the flags, and returns the patch that turns it back.
vm::CodePatch make_jump_idle(std::span<uint8_t> code, uint32_t offset);

struct DirectCall {
  const vm::Method* callee;
  uint32_t offset;  // Of the call's last four bytes.
};

// Emits a call that must be aimed before it runs. Returns false, having emitted nothing, if no one instruction reaches
// all the code that is never unloaded.
bool emit_direct_call(MacroAssembler& assembler);

// For the direct call whose last four bytes are at `place`. The patch counts from there.
vm::CodePatch aim_call(const uint8_t* place, const void* target);

}  // namespace hunch::jit
