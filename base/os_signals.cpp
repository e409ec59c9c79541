#include "base/os_signals.h"

#include <ucontext.h>

namespace hunch::os {
namespace {

const mcontext_t& machine_of(const void* context) { return static_cast<const ucontext_t*>(context)->uc_mcontext; }

}  // namespace

#if defined(__x86_64__)

uintptr_t interrupted_address(const void* context) { return machine_of(context).gregs[REG_RIP]; }
uintptr_t interrupted_frame_pointer(const void* context) { return machine_of(context).gregs[REG_RBP]; }

void divert_to_call(void* context, const void* function, uintptr_t return_address, uint64_t scratch) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  registers[REG_RSP] -= 8;
  *reinterpret_cast<uintptr_t*>(registers[REG_RSP]) = return_address;
  registers[REG_R11] = static_cast<greg_t>(scratch);
  registers[REG_RIP] = reinterpret_cast<greg_t>(function);
}

#elif defined(__aarch64__)

uintptr_t interrupted_address(const void* context) { return machine_of(context).pc; }
uintptr_t interrupted_frame_pointer(const void* context) { return machine_of(context).regs[29]; }

void divert_to_call(void* context, const void* function, uintptr_t return_address, uint64_t scratch) {
  mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
  machine.regs[30] = return_address;
  machine.regs[17] = scratch;
  machine.pc = reinterpret_cast<uintptr_t>(function);
}

#endif

}  // namespace hunch::os
