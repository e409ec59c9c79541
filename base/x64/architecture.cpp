#include "base/architecture.h"

#include <elf.h>
#include <sys/user.h>
#include <ucontext.h>

#include <cerrno>
#include <cstring>

#include "base/os_processor.h"

namespace hunch::os {
namespace {

const mcontext_t& machine_of(const void* context) { return static_cast<const ucontext_t*>(context)->uc_mcontext; }

}  // namespace

const char* const runtime_identifier = "linux-x64";
const uint32_t widest_alignment = 64;
const bool shows_stores_in_order = true;
const bool has_short_vectors = false;
const uint16_t elf_machine = EM_X86_64;
const uint8_t stack_pointer_column = 7;
const uint8_t return_address_column = 16;

void pause_processor() { __builtin_ia32_pause(); }

// Vectors are used only with AVX2 and FMA.
unsigned widest_vector_in_bytes() {
  if (instruction_limits().level == InstructionLevel::None) return 0;
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? 32 : 0;
}

InstructionLevel allowed_instruction_level() {
  if (!is_instruction_set_enabled("SSE42")) return InstructionLevel::Sse2;
  if (!is_instruction_set_enabled("AVX")) return InstructionLevel::Sse42;
  return is_instruction_set_enabled("AVX2") ? InstructionLevel::All : InstructionLevel::Avx;
}

// The processor keeps its instruction caches coherent by itself.
void publish_code(std::span<uint8_t> /*code*/) {}

uintptr_t interrupted_address(const void* context) { return machine_of(context).gregs[REG_RIP]; }
uintptr_t interrupted_frame_pointer(const void* context) { return machine_of(context).gregs[REG_RBP]; }
uintptr_t interrupted_stack_pointer(const void* context) { return machine_of(context).gregs[REG_RSP]; }

uintptr_t interrupted_return_address(const void* context) {
  return *reinterpret_cast<const uintptr_t*>(interrupted_stack_pointer(context));
}

uintptr_t frameless_return_address(const void* context, const uint8_t* function) {
  enum Opcode : uint8_t { Rex = 0x41, PushFrame = 0x55, PopFrame = 0x5D, Return = 0xC3, Leave = 0xC9, Jump = 0xE9 };
  const auto* next = reinterpret_cast<const uint8_t*>(interrupted_address(context));
  const auto* stack = reinterpret_cast<const uintptr_t*>(interrupted_stack_pointer(context));
  if (*function != PushFrame || next == function || *next == Return) return stack[0];
  if (next == function + 1) return stack[1];
  // A tail call. The byte before may only look like an epilogue, but a real one has left the frame pointer behind.
  const uint8_t* opcode = *next == Rex ? next + 1 : next;
  const bool jumps = opcode[0] == Jump || (opcode[0] == 0xFF && (opcode[1] & 0x38) == 0x20);
  const bool has_left = jumps && (next[-1] == Leave || next[-1] == PopFrame);
  return has_left && stack[-1] == interrupted_frame_pointer(context) ? stack[0] : 0;
}

void copy_registers_for_core(const void* context, uintptr_t thread_pointer, void* registers) {
  constexpr int first_in_order[] = {REG_R15, REG_R14, REG_R13, REG_R12, REG_RBP, REG_RBX, REG_R11, REG_R10,
                                    REG_R9,  REG_R8,  REG_RAX, REG_RCX, REG_RDX, REG_RSI, REG_RDI};
  const greg_t* saved = machine_of(context).gregs;
  auto* next = static_cast<greg_t*>(registers);
  for (const int number : first_in_order) *next++ = saved[number];
  auto& rest = *static_cast<user_regs_struct*>(registers);
  rest.rip = saved[REG_RIP];
  rest.cs = saved[REG_CSGSFS] & 0xFFFF;
  rest.eflags = saved[REG_EFL];
  rest.rsp = saved[REG_RSP];
  rest.fs_base = thread_pointer;
}

void divert_to_call(void* context, const void* function, uintptr_t return_address, uint64_t scratch) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  registers[REG_RSP] -= 8;
  *reinterpret_cast<uintptr_t*>(registers[REG_RSP]) = return_address;
  registers[REG_R11] = static_cast<greg_t>(scratch);
  registers[REG_RIP] = reinterpret_cast<greg_t>(function);
}

void cancel_interrupted_system_call(void* context) {
  constexpr uint8_t syscall_instruction[] = {0x0F, 0x05};
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const auto* previous = reinterpret_cast<const uint8_t*>(registers[REG_RIP]) - sizeof syscall_instruction;
  if (registers[REG_RAX] == -EINTR && std::memcmp(previous, syscall_instruction, sizeof syscall_instruction) == 0)
    registers[REG_RAX] = -ECANCELED;
}

}  // namespace hunch::os
