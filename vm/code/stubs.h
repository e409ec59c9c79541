#pragma once

#include <cstdint>
#include <span>

namespace hunch::vm {

// The hand-written machine code, and what the VM must know of the calling convention to work beside it.
struct Stubs {
  // Saves the platform's registers and calls `code(first, second)`.
  uint64_t (*enter)(void* thread, const void* code, const void* first, const void* second);
  // Returns from `enter`, given its frame pointer.
  const void* leave;
  // Saves every register in an array by number, records an exit, and calls a helper. Throws what that leaves pending.
  const void* runtime;
  // Every method's first entry. It does the same, for Helper::CompileCallee, and then jumps to the result.
  const void* compile;
  // What an unused vtable slot holds. Likewise, for Helper::FillSlot, but its Method* is in the scratch register.
  const void* resolve;
  // The first entry of a dynamic method's OpenDelegate stub, if every argument has a register. It drops the first and
  // jumps to the method, whose record lies just before the stub's. When the count runs out it goes to `compile`
  // instead, so only the stubs that are called often get code of their own.
  const void* forward;
  int32_t forwards_left;

  std::span<const uint8_t> argument_registers;  // For integers and pointers.
  uint32_t float_argument_register_count;
  uint32_t stack_arguments_index;  // Where a waiting call's stack arguments are, as an index into the saved registers.
  uint32_t frame_pointer_register;
  uint32_t callee_saved_registers;
};

}  // namespace hunch::vm
