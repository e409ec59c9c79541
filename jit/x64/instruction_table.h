#pragma once

#include <optional>

#include "jit/x64/hardware_operation.h"

namespace hunch::jit::x64 {

// How a method's arguments become an instruction's operands.
enum class Rule : uint8_t {
  AsGiven,      // In order. A first that is a pointer is read or written, and a last that is a byte is encoded.
  InRegisters,  // Likewise, but the instruction has no form that reads a whole vector from memory.
  Reversed,
  Merging,     // The upper lanes come from the first operand, which a method with one argument passes twice.
  Converting,  // The last argument's type picks the instruction.
  InPlace,
  TestZero,
  TestCarry,
  TestNeither,
  Unchecked,  // Its pointer may be null, since it may touch no memory.
};

// The overloads of one method name, in all the classes. The lanes of the first vector or pointer pick the form, or
// else the first number does.
struct InstructionRow {
  std::string_view name;  // With "Vector" for "Vector128" and "Vector256".
  Forms forms;
  Rule rule = Rule::AsGiven;
  Forms unsigned_forms = {};  // Where they differ.
};

const InstructionRow* find_instruction_row(std::string_view name);

// The immediate that a word stands for, as in Compare<word> and <word>Scalar.
std::optional<uint8_t> find_comparison(std::string_view word);
std::optional<uint8_t> find_rounding(std::string_view word);

}  // namespace hunch::jit::x64
