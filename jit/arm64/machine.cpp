#include <cstring>

#include "jit/arm64/hardware_operation.h"
#include "jit/arm64/registers.h"
#include "jit/codegen/relocation.h"

namespace hunch::jit {

// The place holds a movz and then movks, from the lowest halfword up.
void relocate(uint8_t* place, bool is_wide, int64_t value) {
  constexpr int halfword_position = 5;
  for (int left = is_wide ? 4 : 2; left > 0; left--, place += sizeof(uint32_t), value >>= 16) {
    uint32_t instruction = 0;
    std::memcpy(&instruction, place, sizeof instruction);
    instruction = (instruction & ~(0xFFFFU << halfword_position)) | (value & 0xFFFF) << halfword_position;
    std::memcpy(place, &instruction, sizeof instruction);
  }
}

const Machine& machine() {
  constexpr Register v0 = first_float_register;
  static constexpr Register generals[] = {0, 1, 2, 3, 4, 5, 6, 7};
  static constexpr Register floats[] = {v0, v0 + 1, v0 + 2, v0 + 3, v0 + 4, v0 + 5, v0 + 6, v0 + 7};
  static constexpr Register c_results[] = {0, 1, v0, v0 + 1, v0 + 2, v0 + 3};
  // No float register survives a managed call: the entry stub saves those that C expects to.
  static constexpr RegisterSet callee_saved = set_of(arm64::thread_register) - set_of(arm64::first_callee_saved);
  static constexpr Machine arm64 = {
      .allocatable = 0x7FFFFFFF'0000FFFF | callee_saved,
      .callee_saved = callee_saved,
      .arguments = {generals, floats},
      .results = {generals, floats},
      .result_pointer = 8,
      .call_target = arm64::call_target_register,
      .temporary = arm64::temporary_register,
      .c_results = c_results,
      .stack_pointer = arm64::stack_register,
      .frame_pointer = arm64::frame_register,
      .thread = arm64::thread_register,
      .scratch = arm64::scratch_register,
      .spare = v0 + 31,
      .saved_registers = {arm64::link_register, arm64::saved_word_count},
      .reach_of_jump_in_bytes = 127 << 20,
  };
  return arm64;
}

Demands demands_of_selected(const Instruction* instruction) {
  switch (instruction->opcode) {
    case Opcode::Copy:
    case Opcode::Clear: return {set_of(arm64::temporary_register)};
    case Opcode::CompareExchange:
    case Opcode::Exchange:
    case Opcode::AtomicAdd: return {0, true};
    default: return {};
  }
}

// A constant that turns out not to fit its instruction is made in a scratch register.
bool can_encode_operand(const Instruction* instruction, size_t index) {
  const Instruction* operand = instruction->operand(index);
  const bool is_integer = operand->is_constant() && !uses_float_register(operand->type);
  switch (instruction->opcode) {
    case Opcode::Add:
    case Opcode::Sub:
    case Opcode::And:
    case Opcode::Or:
    case Opcode::Xor:
    case Opcode::ShiftLeft:
    case Opcode::ShiftRight:
    case Opcode::RotateLeft:
    case Opcode::LaneShiftLeft:
    case Opcode::LaneShiftRight:
    case Opcode::Compare:
    case Opcode::Select:
    case Opcode::Branch:
    case Opcode::ThrowIf:
    case Opcode::BoundsCheck: return index == 1 && is_integer;
    case Opcode::Hardware:
      return index + 1 == instruction->operand_count && arm64::operation_of(instruction).choice_count != 0;
    case Opcode::Address:
    case Opcode::Load: return index == 0 && !operand->is_constant();
    case Opcode::Store:
      return index == 0 ? !operand->is_constant()
                        : index == 1 && operand->is_constant() && !is_vector(operand->type) && operand->immediate == 0;
    case Opcode::CallRuntime:
    case Opcode::KeepAlive: return true;
    default: return false;
  }
}

}  // namespace hunch::jit
