#include "vm/threads/signal_stack.h"

#include <csignal>
#include <initializer_list>
#include <new>

#include "base/os_memory.h"

namespace hunch::vm {
namespace {

constexpr size_t stack_size = 256 << 10;

class SignalStack {
 public:
  SignalStack();
  SignalStack(const SignalStack&) = delete;
  SignalStack& operator=(const SignalStack&) = delete;
  ~SignalStack();

 private:
  void* memory_ = nullptr;
};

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

}  // namespace

void ensure_signal_stack() { static thread_local const SignalStack stack; }

void unblock_runtime_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGURG}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

}  // namespace hunch::vm
