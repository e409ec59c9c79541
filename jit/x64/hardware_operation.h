#pragma once

#include <asmjit/x86.h>

#include "jit/ir/instruction.h"

namespace hunch::jit::x64 {

// How the operands of an IR instruction become those of a machine instruction.
enum class Shape : uint8_t {
  Plain,       // result, operands...
  Binary,      // The same, with two operands, of which the second may be in memory.
  Immediate,   // The same, and the last operand is a byte that the instruction encodes.
  InPlace,     // The first operand is also the result. [detail: the size of the second, if it is an integer]
  Test,        // It only sets flags. [detail: the condition that makes the result 1]
  Load,        // (address, operands...) => result, operands..., [address]
  Store,       // (address, operands...) => [address], operands...
  StoreAtRdi,  // (address, operands...), for an instruction that implies its address.
  Gather,      // (base, indices, mask, old lanes) [detail: the scale's logarithm]
  Divide,      // (lower half, upper half, divisor) The quotient, which must fit.
};

// The immediate of Hardware, HardwareRead and HardwareWrite.
struct HardwareOperation {
  uint16_t instruction;
  Shape shape;
  uint8_t detail;
};

inline HardwareOperation operation_of(const Instruction* instruction) {
  return std::bit_cast<HardwareOperation>(static_cast<uint32_t>(instruction->immediate));
}

// An instruction for each size of integer lane, then for F32 and F64.
using Forms = std::array<uint16_t, 6>;

inline asmjit::InstId form_for(const Forms& forms, Scalar lane) {
  return forms[std::countr_zero(size_of(lane)) + (is_float(lane) ? 2 : 0)];
}

}  // namespace hunch::jit::x64
