#include "vm/threads/signal_stack.h"

#include <csignal>
#include <new>

#include "base/os_memory.h"

namespace hunch::vm {
namespace {

constexpr size_t stack_size = 256 << 10;

}  // namespace

SignalStack::SignalStack() {
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  if ((stack.ss_flags & SS_DISABLE) == 0) return;
  memory_ = os::map(stack_size);
  if (memory_ == nullptr) throw std::bad_alloc();
  stack = {.ss_sp = memory_, .ss_flags = 0, .ss_size = stack_size};
  sigaltstack(&stack, nullptr);
}

SignalStack::~SignalStack() {
  if (memory_ == nullptr) return;
  const stack_t none{.ss_flags = SS_DISABLE};
  sigaltstack(&none, nullptr);
  os::unmap(memory_, stack_size);
}

}  // namespace hunch::vm
