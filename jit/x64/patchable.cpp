#include "jit/codegen/patchable.h"

#include <utility>

#include "jit/x64/assembler.h"

namespace hunch::jit {

// The distance becomes the immediate of a `test`, so the patch is one byte, which no processor can see half of.
vm::CodePatch make_jump_idle(std::span<uint8_t> code, uint32_t offset) {
  constexpr uint8_t short_jump = 0xEB;
  constexpr uint8_t test_al = 0xA8;
  constexpr uint8_t test_eax = 0xA9;
  return {offset, std::exchange(code[offset], code[offset] == short_jump ? test_al : test_eax), 1};
}

// The distance is aligned, so that it is written and fetched whole.
bool emit_direct_call(MacroAssembler& assembler) {
  constexpr uint64_t no_ops[] = {0, 0x90, 0x9066, 0x001F0F};
  constexpr uint8_t call = 0xE8;
  x64::Encoder& encoder = static_cast<x64::Assembler&>(assembler).encoder();
  const size_t padding = 3 - encoder.offset() % 4;
  assembler.comment("  call direct\n");
  encoder.append(no_ops[padding] | uint64_t{call} << 8 * padding, padding + 5);
  return true;
}

vm::CodePatch aim_call(const uint8_t* place, const void* target) {
  return {0, static_cast<uint32_t>(static_cast<const uint8_t*>(target) - (place + 4)), 4};
}

}  // namespace hunch::jit
