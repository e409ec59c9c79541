#include "vm/threads/abort_request.h"

#include "vm/threads/stack_limits.h"
#include "vm/threads/thread_details.h"

namespace hunch::vm {
namespace {

// Leaves a shutdown alone.
void forget_abort(Thread& thread) {
  AbortState& state = thread.details().abort;
  const std::lock_guard lock(thread.details().poll_mutex);
  if (state.reason == AbortReason::Shutdown) return;
  state.reason = AbortReason::None;
  state.phase = AbortState::Phase::Unnoticed;
  state.place.clear();
  thread.change_poll_requests(0, Thread::abort_request);
}

}  // namespace

void HostCall::begin_slowly() {
  forget_abort(thread_);  // It was meant for the call before, and came too late.
  notice_foreign_stack();
}

void HostCall::end_slowly() {
  forget_abort(thread_);
  forget_foreign_stack();
}

void request_abort(Thread& thread, AbortReason reason) {
  ThreadDetails& details = thread.details();
  const std::lock_guard lock(details.poll_mutex);
  if (details.abort.reason == AbortReason::None || reason == AbortReason::Shutdown) details.abort.reason = reason;
  thread.change_poll_requests(Thread::abort_request, 0);
}

AbortReason abort_reason() {
  Thread& thread = Thread::current();
  const std::atomic<AbortReason>& reason = thread.details().abort.reason;
  if (reason == AbortReason::Interrupted && thread.host_call_depth == 0) forget_abort(thread);
  return reason;
}

bool wait_unless_aborted(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                         FunctionRef<bool()> is_over) {
  while (!changed.wait_for(lock, std::chrono::milliseconds(20), is_over)) {
    if (abort_reason() != AbortReason::None) return false;
  }
  return true;
}

}  // namespace hunch::vm
