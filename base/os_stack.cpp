#include "base/os_stack.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>
#include <unistd.h>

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

// The stack's own mapping grows as far as the limit allows, and a second one goes on from there. A system call makes
// the access that grows it, as that fails where an instruction would fault.
void widen_main_stack() {
  rlimit limit{};
  if (getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return;
  const auto [low, high] = stack_bounds();
  if (low == 0 || (access(reinterpret_cast<const char*>(low), F_OK) != 0 && errno == EFAULT)) return;
  const size_t more = (high - low) * (stack_headroom_factor - 1);
  void* wanted = reinterpret_cast<void*>(low - more - guard_size);
  void* mapped = mmap(wanted, more + guard_size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_GROWSDOWN | MAP_FIXED_NOREPLACE, -1, 0);
  if (mapped == wanted && mprotect(mapped, guard_size, PROT_NONE) == 0) {
    widened_bounds = {low - more, high};
  } else if (mapped != MAP_FAILED) {
    unmap(mapped, more + guard_size);
  }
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
