#include "base/architecture.h"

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
