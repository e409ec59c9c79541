#include "vm/loader/recursion_guard.h"

#include <fmt/core.h>

#include "base/os_stack.h"
#include "vm/failure.h"
#include "vm/threads/stack_limits.h"
#include "vm/threads/thread.h"

namespace hunch::vm {

RecursionGuard::RecursionGuard() {
  // Below this depth it is the program that has used up the stack, and not the image.
  constexpr uint32_t ordinary_depth = 24;
  require_stack();
  steps_ = depth_ == base_depth_ ? 0 : steps_ + 1;
  if (steps_ > limits::loading_steps) {
    fail(FailureKind::TypeLoad,
         fmt::format("A type or a signature takes more than {} steps to load.", limits::loading_steps));
  }
  if (depth_ > ordinary_depth && is_short_of_stack())
    fail(FailureKind::TypeLoad, "A type or a signature is nested too deeply for this thread's stack.");
  ++depth_;
}

bool is_short_of_stack() {
  constexpr uintptr_t reserve = 32 << 10;
  const Thread* thread = Thread::current_or_null();
  return thread != nullptr && os::stack_position() - thread->stack_low < reserve;
}

}  // namespace hunch::vm
