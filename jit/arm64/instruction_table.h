#pragma once

#include <string_view>

#include "jit/arm64/mnemonics.h"

namespace hunch::jit::arm64 {

// The overloads of one method name, in all the classes. The lanes of the first parameter pick the instruction.
struct InstructionRow {
  std::string_view name;
  Mnemonic for_signed;
  Mnemonic for_unsigned = for_signed;
  Mnemonic for_floats = for_signed;
  Mnemonic for_one_float = Mnemonic::none;  // If that is not the scalar form of the one before.
};

// A row's name may start with its class and a dot.
const InstructionRow* find_instruction_row(std::string_view name);

// The instruction that does the same with one lane of its second source, or none.
Mnemonic by_one_lane(Mnemonic mnemonic);
// The one that does the same with a first source that is wide already, or none.
Mnemonic from_wide_lanes(Mnemonic mnemonic);

}  // namespace hunch::jit::arm64
