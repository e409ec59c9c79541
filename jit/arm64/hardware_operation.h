#pragma once

#include "jit/arm64/mnemonics.h"
#include "jit/ir/instruction.h"

namespace hunch::jit::arm64 {

// The immediate of Hardware and HardwareWrite. The operands are the instruction's sources, in order. If it changes its
// destination in place, that comes first. If it has a choice, such as a lane or a count, that comes last.
struct HardwareOperation {
  uint32_t word;  // Without its registers and its choice.
  Mnemonic mnemonic;
  uint8_t choice_position;  // In the word.
  uint8_t choice_count;     // A power of two that the choice is below, or 0 if there is none.
};

inline HardwareOperation operation_of(const Instruction* instruction) {
  return std::bit_cast<HardwareOperation>(instruction->immediate);
}

}  // namespace hunch::jit::arm64
