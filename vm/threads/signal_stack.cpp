#include "vm/threads/signal_stack.h"

#include <pthread.h>

#include <csignal>
#include <initializer_list>
#include <optional>

#include "base/os_memory.h"

namespace hunch::vm {
namespace {

constexpr size_t stack_size = 256 << 10;

void remove_stack(void* memory) {
  const stack_t none{.ss_flags = SS_DISABLE};
  if (sigaltstack(&none, nullptr) == 0) os::unmap(memory, stack_size);
}

// Not a thread_local with a destructor: the C library aborts if it has no memory to register one.
std::optional<pthread_key_t> make_exit_key() {
  pthread_key_t key{};
  return pthread_key_create(&key, remove_stack) == 0 ? std::optional(key) : std::nullopt;
}

}  // namespace

// A thread that cannot have one loses only the report of its overflow.
void ensure_signal_stack() {
  static const std::optional<pthread_key_t> exit_key = make_exit_key();
  stack_t stack{};
  if (!exit_key || sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_DISABLE) == 0) return;
  stack = {.ss_sp = os::map(stack_size), .ss_flags = 0, .ss_size = stack_size};
  if (stack.ss_sp == nullptr) return;
  if (sigaltstack(&stack, nullptr) != 0 || pthread_setspecific(*exit_key, stack.ss_sp) != 0) remove_stack(stack.ss_sp);
}

void unblock_runtime_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGURG, SIGPROF}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

}  // namespace hunch::vm
