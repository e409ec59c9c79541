#include "vm/threads/thread.h"

#include <cerrno>

#include "base/os_stack.h"
#include "vm/threads/signal_stack.h"
#include "vm/threads/stack_limits.h"
#include "vm/threads/suspension.h"
#include "vm/threads/thread_details.h"
#include "vm/threads/unseen_order.h"

namespace hunch::vm {

Thread::Thread(World& world, Suspension& suspension, bool has_stack_limits)
    : world_(&world), suspension_(suspension), details_(std::make_unique<ThreadDetails>()) {
  details_->has_stack_limits = has_stack_limits;
  const os::StackBounds bounds = os::stack_bounds();
  stack_low = bounds.low;
  stack_high = bounds.high;
  set_stack_limits(*this);
  // With limits, an overflow is no fault, and the host's threads are left as they are.
  if (!has_stack_limits) ensure_signal_stack();
}

Thread::~Thread() = default;

intptr_t Thread::current_offset() {
  return reinterpret_cast<intptr_t>(&current_) - reinterpret_cast<intptr_t>(__builtin_thread_pointer());
}

size_t Thread::world_offset() { return offsetof(Thread, world_); }

void Thread::change_poll_requests(uint32_t added, uint32_t removed) {
  const uint32_t requests = (poll_requested.load(std::memory_order_relaxed) | added) & ~removed;
  poll_requested.store(requests, std::memory_order_release);
  const uintptr_t resting_limit = details_->is_on_foreign_stack ? 0 : stack_limit;
  poll_limit.store((requests & ~fence_request) != 0 ? UINTPTR_MAX : resting_limit, std::memory_order_release);
}

void Thread::safepoint() {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if ((poll_requested.load(std::memory_order_acquire) & stop_request) == 0) return;
  const int saved_errno = errno;
  suspension_.wait_until_resumed(*this);
  errno = saved_errno;
}

void safepoint() {
  const CalledByManagedCode called;
  Thread::current().safepoint();
}

}  // namespace hunch::vm
