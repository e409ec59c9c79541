#pragma once

#include <bit>

#include "jit/ir/instruction.h"

// What the register allocator must know of an architecture. Each architecture's folder defines the functions.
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
    std::span<const Register>& left = is_float(type) ? floats : generals;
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
  Register spare;           // Never allocated. It can hold a value of either class while a cycle of moves is broken.
  Register general_spare;   // A quicker one for a cycle of general registers. Moves to and from memory overwrite it.
};

const Machine& machine();

// How many of a managed call's scalars find no register.
inline uint32_t count_stack_words(std::span<const ValueType> types) {
  RegisterSequence registers = machine().arguments;
  uint32_t words = 0;
  for (const ValueType type : types) words += registers.take(type) == no_register ? 1 : 0;
  return words;
}

// What an instruction needs besides its operands in registers. Calls are the allocator's own business.
struct Demands {
  RegisterSet clobbers;      // Holding no operand, no result and no live value.
  bool writes_result_early;  // So the result must not share a register with an operand.
};

Demands demands_of(const Instruction* instruction);

// Whether the instruction can encode an operand that is a constant or a slot's address, with no register.
bool can_encode_operand(const Instruction* instruction, size_t index);

}  // namespace hunch::jit
