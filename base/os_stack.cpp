#include "base/os_stack.h"

#include <sys/mman.h>
#include <ucontext.h>

#include <exception>
#include <new>

#include "base/os_memory.h"

namespace hunch::os {
namespace {

constexpr size_t guard_size = 64 << 10;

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

SpareStack::SpareStack() : memory_(static_cast<char*>(map(guard_size + size_in_bytes))) {
  if (memory_ == nullptr) throw std::bad_alloc();
  mprotect(memory_, guard_size, PROT_NONE);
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
