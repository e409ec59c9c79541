#include "vm/threads/abort_request.h"

#include "vm/threads/stack_limits.h"
#include "vm/threads/thread_details.h"

namespace hunch::vm {
namespace {

// These two need the poll mutex.
void update_poll_request(Thread& thread) {
  const AbortState& state = thread.details().abort;
  if (state.reason != AbortReason::None || state.barred != nullptr) {
    thread.change_poll_requests(Thread::abort_request, 0);
  } else {
    thread.change_poll_requests(0, Thread::abort_request);
  }
}

// An overdue thread keeps a request, for its next call to find.
void start_afresh(Thread& thread) {
  AbortState& state = thread.details().abort;
  state.reason = state.is_overdue ? AbortReason::TimedOut : AbortReason::None;
  state.phase = AbortState::Phase::Unnoticed;
  state.place.clear();
  update_poll_request(thread);
}

void forget_abort(Thread& thread) {
  const std::lock_guard lock(thread.details().poll_mutex);
  if (!outlasts_calls(thread.details().abort.reason)) start_afresh(thread);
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

bool time_out_if_due(Thread& thread, AbortState::Time now, AbortState::Time& next) {
  AbortState& state = thread.details().abort;
  const std::lock_guard lock(thread.details().poll_mutex);
  if (state.calls_due > now) {
    next = std::min(next, state.calls_due);
    return false;
  }
  state.calls_due = AbortState::Time::max();
  state.is_overdue = true;
  if (state.reason == AbortReason::None) state.reason = AbortReason::TimedOut;
  update_poll_request(thread);
  return true;
}

void bar_context(Thread& thread, const LoadContext* context) {
  const std::lock_guard lock(thread.details().poll_mutex);
  thread.details().abort.barred = context;
  update_poll_request(thread);
}

void request_stop(Thread& thread, const LoadContext& context) {
  AbortState& state = thread.details().abort;
  const std::lock_guard lock(thread.details().poll_mutex);
  const bool is_between_calls = thread.host_call_depth == 0 && !outlasts_calls(state.reason);
  if (state.is_ending_stop || (state.reason != AbortReason::None && !is_between_calls)) return;
  state.stopped = &context;
  state.reason = AbortReason::Stopped;
  update_poll_request(thread);
}

AbortReason abort_reason() {
  Thread& thread = Thread::current();
  const AbortReason reason = thread.details().abort.reason;
  if (reason == AbortReason::None || outlasts_calls(reason) || thread.host_call_depth != 0) return reason;
  forget_abort(thread);
  return AbortReason::None;
}

void end_stop() {
  Thread& thread = Thread::current();
  const std::lock_guard lock(thread.details().poll_mutex);
  if (thread.details().abort.reason == AbortReason::Stopped) start_afresh(thread);
}

void set_calls_due(AbortState::Time time) {
  ThreadDetails& details = Thread::current().details();
  const std::lock_guard lock(details.poll_mutex);
  details.abort.calls_due = time;
  details.abort.is_overdue = false;
}

bool wait_unless_aborted(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                         FunctionRef<bool()> is_over) {
  while (!changed.wait_for(lock, std::chrono::milliseconds(20), is_over)) {
    if (abort_reason() != AbortReason::None) return false;
  }
  return true;
}

}  // namespace hunch::vm
