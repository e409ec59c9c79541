#pragma once

#include "jit/regalloc/machine.h"

// Managed code keeps the current vm::Thread in x28 and its frame in x29. x16, x17, x30 and v31 are scratch within one
// instruction. A call passes the callee's Method* in x15, which is how the compile stub knows it.
namespace hunch::jit::arm64 {

constexpr Register temporary_register = 14;
constexpr Register call_target_register = 15;
constexpr Register scratch_register = 16;
constexpr Register first_callee_saved = 19;
constexpr Register thread_register = 28;
constexpr Register frame_register = 29;
constexpr Register link_register = 30;
constexpr Register stack_register = 31;

// Saved registers lie on the stack as the general ones, a word of each float one, and the vectors that carry arguments.
constexpr uint32_t registers_of_each_class = 32;
constexpr uint32_t vector_argument_count = 8;
constexpr uint32_t saved_vectors_index = 2 * registers_of_each_class;
constexpr uint32_t saved_word_count = saved_vectors_index + 2 * vector_argument_count;

}  // namespace hunch::jit::arm64
