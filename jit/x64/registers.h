#pragma once

#include "jit/regalloc/machine.h"

// Managed code keeps the current vm::Thread in r15 and its frame in rbp. r11 and xmm15 are scratch within one
// instruction. A call passes the callee's Method* in rax, which is how the compile stub knows it.
namespace hunch::jit::x64 {

namespace number {
constexpr Register rax = 0, rcx = 1, rdx = 2, rbx = 3, rsp = 4, rbp = 5, rsi = 6, rdi = 7;
constexpr Register r8 = 8, r9 = 9, r10 = 10, r11 = 11, r12 = 12, r13 = 13, r14 = 14, r15 = 15;
constexpr Register xmm(int index) { return first_float_register + index; }
}  // namespace number

// Saved registers lie on the stack as the general ones, a word of each float one, the vectors that carry arguments, a
// word of padding and the return address.
constexpr uint32_t registers_of_each_class = 16;
constexpr uint32_t vector_argument_count = 8;
constexpr uint32_t saved_vectors_index = 2 * registers_of_each_class;
constexpr uint32_t saved_return_address_index = saved_vectors_index + 4 * vector_argument_count + 1;

// Whether the processor has the shifts and bit counts that came with x86-64-v3. The rest of v2 is assumed.
bool has_bit_manipulation();

}  // namespace hunch::jit::x64
