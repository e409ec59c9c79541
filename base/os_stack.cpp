#include "base/os_stack.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <exception>
#include <new>
#include <optional>

#include "base/os_memory.h"

namespace hunch::os {
namespace {

constexpr size_t guard_size = 64 << 10;

// Known only to `widen_main_stack`, since the C library works them out from the limit.
constinit thread_local std::optional<StackBounds> widened_bounds;

struct Errand {
  FunctionRef<void()> function;
  std::exception_ptr thrown;
};

// makecontext passes only ints.
void run_errand(uint32_t high, uint32_t low) {
  auto& errand = *reinterpret_cast<Errand*>(uintptr_t{high} << 32 | low);
  try {
    errand.function();
  } catch (...) {
    errand.thrown = std::current_exception();
  }
}

}  // namespace

StackBounds stack_bounds() {
  if (widened_bounds) return *widened_bounds;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {0, UINTPTR_MAX};
  void* low = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &low, &size);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<uintptr_t>(low), reinterpret_cast<uintptr_t>(low) + size};
}

// The kernel looks at the limit only when the stack's mapping has to grow, so it is raised for one access to the far
// end. A system call makes that, as it fails where an instruction would fault.
void widen_main_stack() {
  rlimit usual{};
  if (getrlimit(RLIMIT_STACK, &usual) != 0 || usual.rlim_cur >= usual.rlim_max) return;
  const rlimit raised{std::min<rlim_t>(usual.rlim_cur * stack_headroom_factor, usual.rlim_max), usual.rlim_max};
  if (raised.rlim_cur < usual.rlim_cur || setrlimit(RLIMIT_STACK, &raised) != 0) return;
  const StackBounds bounds = stack_bounds();
  if (bounds.low != 0 && (access(reinterpret_cast<const char*>(bounds.low), F_OK) == 0 || errno != EFAULT))
    widened_bounds = bounds;
  setrlimit(RLIMIT_STACK, &usual);
}

SpareStack::SpareStack() : memory_(static_cast<char*>(map(guard_size + size_in_bytes))) {
  if (memory_ == nullptr) throw std::bad_alloc();
  if (mprotect(memory_, guard_size, PROT_NONE) == 0) return;
  unmap(memory_, guard_size + size_in_bytes);
  throw std::bad_alloc();
}

SpareStack::~SpareStack() { unmap(memory_, guard_size + size_in_bytes); }

uintptr_t SpareStack::low() const { return reinterpret_cast<uintptr_t>(memory_ + guard_size); }

void SpareStack::run(FunctionRef<void()> function) const {
  // A context takes kilobytes, which the stack that we are leaving may not have.
  auto* contexts = reinterpret_cast<ucontext_t*>(memory_ + guard_size + size_in_bytes) - 2;
  ucontext_t& here = contexts[0];
  ucontext_t& there = contexts[1];
  Errand errand{function};
  const auto address = reinterpret_cast<uintptr_t>(&errand);
  getcontext(&there);
  there.uc_link = &here;
  there.uc_stack = {.ss_sp = memory_ + guard_size, .ss_flags = 0, .ss_size = size_in_bytes - 2 * sizeof(ucontext_t)};
  makecontext(&there, reinterpret_cast<void (*)()>(run_errand), 2, static_cast<uint32_t>(address >> 32),
              static_cast<uint32_t>(address));
  swapcontext(&here, &there);
  if (errand.thrown) std::rethrow_exception(errand.thrown);
}

}  // namespace hunch::os
