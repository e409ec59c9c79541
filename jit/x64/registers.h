#pragma once

#include "jit/regalloc/machine.h"

// Managed code keeps the current vm::Thread in r15 and its frame in rbp. r11 and xmm15 are scratch within one
// instruction. A call passes the callee's Method* in rax, which is how the compile stub knows it.
namespace hunch::jit::x64 {

namespace number {
enum : Register { rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15 };
constexpr Register xmm(int index) { return first_float_register + index; }
}  // namespace number

// Whether the processor has the shifts and bit counts that came with x86-64-v3. The rest of v2 is assumed.
bool has_bit_manipulation();

// A Copy or Clear of more bytes than this is a loop.
constexpr uint32_t max_unrolled_bytes = 128;

}  // namespace hunch::jit::x64
