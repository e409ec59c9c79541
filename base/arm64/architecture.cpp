#include "base/architecture.h"

#include <elf.h>
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <ucontext.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstring>

namespace hunch::os {
namespace {

const mcontext_t& machine_of(const void* context) { return static_cast<const ucontext_t*>(context)->uc_mcontext; }

}  // namespace

const char* const runtime_identifier = "linux-arm64";
const uint32_t widest_alignment = 16;
const bool shows_stores_in_order = false;
const bool has_short_vectors = true;
const uint16_t elf_machine = EM_AARCH64;
const uint8_t stack_pointer_column = 31;
const uint8_t return_address_column = 30;

void pause_processor() { asm volatile("yield"); }

unsigned widest_vector_in_bytes() { return 16; }

InstructionLevel allowed_instruction_level() { return InstructionLevel::All; }

void publish_code(std::span<uint8_t> code) {
  __builtin___clear_cache(reinterpret_cast<char*>(code.data()), reinterpret_cast<char*>(code.data() + code.size()));
  // That cleans the caches, but another core may have fetched these addresses already, by speculation.
  // If the system refuses, we do as .NET always does, and rely on no core having been to this new memory.
  syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0);
}

uintptr_t interrupted_address(const void* context) { return machine_of(context).pc; }
uintptr_t interrupted_frame_pointer(const void* context) { return machine_of(context).regs[29]; }
uintptr_t interrupted_stack_pointer(const void* context) { return machine_of(context).sp; }
uintptr_t interrupted_return_address(const void* context) { return machine_of(context).regs[30]; }

uintptr_t frameless_return_address(const void* context, const uint8_t* function) {
  constexpr uint32_t pop_frame = 0xA8C17BFD;  // ldp x29, x30, [sp], #16
  constexpr ptrdiff_t prologue_length = 2;
  const auto* next = reinterpret_cast<const uint32_t*>(interrupted_address(context));
  const bool has_frame = next - reinterpret_cast<const uint32_t*>(function) >= prologue_length && next[-1] != pop_frame;
  return has_frame ? 0 : interrupted_return_address(context);
}

// The thread pointer is not one of them here.
void copy_registers_for_core(const void* context, uintptr_t /*thread_pointer*/, void* registers) {
  const mcontext_t& machine = machine_of(context);
  auto& copy = *static_cast<user_regs_struct*>(registers);
  std::memcpy(copy.regs, machine.regs, sizeof copy.regs);
  copy.sp = machine.sp;
  copy.pc = machine.pc;
  copy.pstate = machine.pstate;
}

void divert_to_call(void* context, const void* function, uintptr_t return_address, uint64_t scratch) {
  mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
  machine.regs[30] = return_address;
  machine.regs[16] = scratch;
  machine.pc = reinterpret_cast<uintptr_t>(function);
}

void cancel_interrupted_system_call(void* context) {
  constexpr uint32_t svc_instruction = 0xD4000001;
  mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
  if (static_cast<int64_t>(machine.regs[0]) == -EINTR &&
      reinterpret_cast<const uint32_t*>(machine.pc)[-1] == svc_instruction) {
    machine.regs[0] = static_cast<uint64_t>(-ECANCELED);
  }
}

}  // namespace hunch::os
