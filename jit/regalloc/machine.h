#pragma once

#include <bit>

#include "jit/ir/instruction.h"

// What the register allocator and the code generator must know of an architecture. Each architecture's folder defines
// `machine`, `demands_of_selected` and `can_encode_operand`.
namespace hunch::jit {

// General registers have their hardware numbers, and float registers count from `first_float_register`.
using Register = uint8_t;
using RegisterSet = uint64_t;

constexpr Register first_float_register = 32;
constexpr Register register_limit = 64;
constexpr Register no_register = 0xFF;

constexpr RegisterSet set_of(Register number) { return RegisterSet{1} << number; }
constexpr Register first_of(RegisterSet set) { return set != 0 ? std::countr_zero(set) : no_register; }
constexpr RegisterSet class_of(ValueType type) {
  return uses_float_register(type) ? ~RegisterSet{0} << 32 : ~RegisterSet{0} >> 32;
}

// Hands out the registers of a calling convention in order, and `no_register` once a class has run out.
struct RegisterSequence {
  std::span<const Register> generals;
  std::span<const Register> floats;

  Register take(ValueType type) {
    std::span<const Register>& left = uses_float_register(type) ? floats : generals;
    if (left.empty()) return no_register;
    const Register taken = left.front();
    left = left.subspan(1);
    return taken;
  }
};

// Managed and C calls use the same registers. They differ only in how values are cut into scalars.
struct Machine {
  RegisterSet allocatable;
  RegisterSet callee_saved;
  RegisterSequence arguments;
  RegisterSequence results;
  Register result_pointer;  // For C functions, or `no_register` if it counts as the first argument.
  Register call_target;     // Holds the Method* or the C function.
  Register temporary;       // Allocated, but free for the few instructions that ask for it. It carries no argument.
  std::span<const Register> c_results;  // Where C may return values. No more than there are callee-saved registers.

  // These are never allocated.
  Register stack_pointer;
  Register frame_pointer;  // It points at the caller's, and the return address is the word after that.
  Register thread;         // The current vm::Thread.
  Register scratch;        // A general register that any instruction, and any move but between registers, overwrites.
  Register spare;          // Likewise a float register, but no move overwrites it. It can hold a value of either class.

  // What MacroAssembler::push_all_registers leaves on the stack. It starts with the general registers, by number.
  struct {
    uint32_t return_address_index;
    uint32_t word_count;  // Up to the caller's stack arguments.
  } saved_registers;

  size_t reach_of_jump_in_bytes;
};

const Machine& machine();

// The room taken by those of a managed call's scalars that find no register.
inline uint32_t count_stack_words(std::span<const ValueType> types) {
  RegisterSequence registers = machine().arguments;
  uint32_t words = 0;
  for (const ValueType type : types)
    words += registers.take(type) == no_register ? vm::stack_words_of(scalar_of(type)) : 0;
  return words;
}

// What an instruction needs besides its operands in registers. Calls are the allocator's own business.
struct Demands {
  RegisterSet clobbers;      // Holding no operand, no result and no live value.
  bool writes_result_early;  // So the result must not share a register with an operand.
};

// For an instruction that the architecture selects machine instructions for: see Emitter.
Demands demands_of_selected(const Instruction* instruction);

// The cases are those of the expansions in jit/codegen/.
inline Demands demands_of(const Instruction* instruction) {
  switch (instruction->opcode) {
    case Opcode::CheckCast:
    case Opcode::CheckStore: return {set_of(machine().temporary)};
    case Opcode::NewObject:
    case Opcode::NewVector:
    case Opcode::ThreadStatic:
    case Opcode::TryCast:
    case Opcode::FindTarget: return {0, true};
    default: return demands_of_selected(instruction);
  }
}

// Whether the instruction can encode an operand that is a constant or a slot's address, with no register.
bool can_encode_operand(const Instruction* instruction, size_t index);

}  // namespace hunch::jit
