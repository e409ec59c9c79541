#pragma once

#include "jit/ir/builder.h"
#include "jit/x64/hardware_operation.h"

namespace hunch::jit::x64 {

inline Instruction* build_hardware(Builder& builder, Opcode opcode, ValueType type,
                                   std::span<Instruction* const> operands, asmjit::InstId id, Shape shape,
                                   uint32_t detail = 0) {
  Instruction* instruction = builder.graph.make(opcode, type, operands);
  instruction->immediate =
      std::bit_cast<uint32_t>(HardwareOperation{static_cast<uint16_t>(id), shape, static_cast<uint8_t>(detail)});
  return builder.add(instruction);
}

// One that touches no memory.
inline Instruction* compute(Builder& builder, ValueType type, asmjit::InstId id, Shape shape,
                            std::initializer_list<Instruction*> operands) {
  return build_hardware(builder, Opcode::Hardware, type, {operands.begin(), operands.size()}, id, shape);
}

}  // namespace hunch::jit::x64
