#pragma once

#include "jit/regalloc/machine.h"

namespace hunch::jit {

struct Storage {
  enum class Kind : uint8_t {
    None,
    Register,
    Spill,     // A word of the frame.
    Incoming,  // This method's stack argument.
    Outgoing,  // The next call's.
    Floating,  // Nowhere: `value` is made anew when needed.
  };

  Kind kind;
  uint32_t index;
  const Instruction* value;

  static Storage in(Register number) { return {Kind::Register, number}; }
  static Storage of_floating(const Instruction* value) { return {Kind::Floating, 0, value}; }
  bool is_register() const { return kind == Kind::Register; }
  bool operator==(const Storage&) const = default;
};

// Moves a whole word, or a vector. The upper half of an I32 is always zero, wherever it is.
struct Move {
  Storage to;
  Storage from;
  uint32_t size_in_bytes = 8;
};

struct SpilledRoot {
  Storage location;
  bool is_interior;
};

// Where the references are while an instruction is in the runtime or in a call.
struct StackMap {
  uint32_t reference_registers;
  uint32_t interior_registers;
  std::span<const SpilledRoot> spilled;
};

struct Assignment {
  std::span<const Move> moves;  // To make first, in order. For calls and returns they put the operands in place.
  Register result;
  Register operands[4];  // `no_register` for one that is encoded.
  bool is_used_once;     // By one operand of the next instruction, and by nothing else.
  StackMap stack_map;
  std::span<const Move> vector_saves;  // The runtime stub keeps no vector, so a slow path makes and reverses these.
};

struct Allocation {
  std::span<Assignment> assignments;                       // By instruction id.
  std::span<std::span<std::span<const Move>>> edge_moves;  // By block id, then by successor.
  RegisterSet used_callee_saved;
  uint32_t spill_count;
  uint32_t outgoing_count;
  bool has_wide_vectors;
  bool moves_stack_pointer;  // By a StackAllocate.
};

}  // namespace hunch::jit
