#include "jit/codegen/patchable.h"

#include <cstring>

#include "base/check.h"

namespace hunch::jit {

// These are two of the few instructions that the architecture lets one core change while another runs them.
vm::CodePatch make_jump_idle(std::span<uint8_t> code, uint32_t offset) {
  constexpr uint32_t nop = 0xD503201F;
  uint32_t branch = 0;
  std::memcpy(&branch, &code[offset], sizeof branch);
  std::memcpy(&code[offset], &nop, sizeof nop);
  return {offset, branch, sizeof branch};
}

// A `bl` reaches only 128 MB.
bool emit_direct_call(MacroAssembler& /*assembler*/) { return false; }
vm::CodePatch aim_call(const uint8_t* /*place*/, const void* /*target*/) { fatal("arm64 has no direct calls"); }

}  // namespace hunch::jit
