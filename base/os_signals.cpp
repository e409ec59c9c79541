#include "base/os_signals.h"

#include <dlfcn.h>
#include <ucontext.h>

#include <cerrno>
#include <cstring>

namespace hunch::os {
namespace {

const mcontext_t& machine_of(const void* context) { return static_cast<const ucontext_t*>(context)->uc_mcontext; }

}  // namespace

ImageOffset find_image(uintptr_t address) {
  Dl_info image{};
  if (dladdr(reinterpret_cast<void*>(address), &image) == 0) return {"?", address};
  const std::string_view path = image.dli_fname;
  return {path.substr(path.rfind('/') + 1), address - reinterpret_cast<uintptr_t>(image.dli_fbase)};
}

#if defined(__x86_64__)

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

#elif defined(__aarch64__)

uintptr_t interrupted_address(const void* context) { return machine_of(context).pc; }
uintptr_t interrupted_frame_pointer(const void* context) { return machine_of(context).regs[29]; }
uintptr_t interrupted_stack_pointer(const void* context) { return machine_of(context).sp; }
uintptr_t interrupted_return_address(const void* context) { return machine_of(context).regs[30]; }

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

#endif

}  // namespace hunch::os
