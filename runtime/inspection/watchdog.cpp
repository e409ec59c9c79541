#include "runtime/inspection/watchdog.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "base/os_stack.h"
#include "vm/execution/abort.h"
#include "vm/managed_threads/managed_thread.h"

namespace hunch::runtime::inspection {
namespace {

constexpr std::chrono::milliseconds time_between_looks{50};
constexpr std::chrono::seconds time_to_unwind{2};
constexpr uintptr_t stack_to_unwind_in_bytes = 512 << 10;

constinit thread_local int evaluation_depth = 0;
constinit thread_local bool has_overflowed = false;

// An interruption is forgotten once it has no call to end.
vm::AbortReason withdraw_abort(vm::Thread& thread) {
  const vm::AbortReason reason = vm::abort_reason();
  const int32_t depth = thread.host_call_depth.exchange(0);
  vm::abort_reason();
  thread.host_call_depth = depth;
  return reason;
}

}  // namespace

Watchdog::~Watchdog() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Watchdog::watch() {
  for (std::unique_lock lock(mutex_); !is_stopping_;) {
    for (const auto& [thread, deadline] : watched_) {
      if (Clock::now() >= deadline) vm::abort_thread(*thread, vm::AbortReason::Interrupted);
    }
    if (watched_.empty()) changed_.wait(lock);
    if (!is_stopping_) changed_.wait_for(lock, time_between_looks);
  }
}

Watchdog::Outcome Watchdog::run(Clock::duration limit, FunctionRef<void()> body) {
  vm::Thread& thread = vm::Thread::current();
  std::unique_lock lock(mutex_);
  if (!thread_.joinable()) thread_ = std::thread([this] { watch(); });
  if (watched_.empty()) changed_.notify_one();
  const auto entry = watched_.insert(watched_.end(), {&thread, Clock::now() + limit});
  thread.host_call_depth++;
  lock.unlock();

  evaluation_depth++;
  std::exception_ptr thrown;
  try {
    body();
  } catch (...) {
    thrown = std::current_exception();
  }
  evaluation_depth--;

  lock.lock();
  watched_.erase(entry);
  lock.unlock();
  const vm::AbortReason reason = withdraw_abort(thread);
  thread.host_call_depth--;
  const bool was_short_of_stack = std::exchange(has_overflowed, false) || reason == vm::AbortReason::StackOverflow;
  if (!thrown) return Outcome::Finished;
  if (reason == vm::AbortReason::None) std::rethrow_exception(thrown);
  vm::take_pending_exception();
  return was_short_of_stack ? Outcome::Overflowed : Outcome::TimedOut;
}

bool Watchdog::is_any_stuck() {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(watched_,
                             [](const Watched& call) { return Clock::now() > call.deadline + time_to_unwind; });
}

bool Watchdog::is_evaluating() { return evaluation_depth != 0; }

// A property that calls itself must not take the program with it.
void Watchdog::check_evaluation() {
  vm::Thread& thread = vm::Thread::current();
  const uintptr_t spare = std::min(stack_to_unwind_in_bytes, (thread.stack_high - thread.stack_low) / 4);
  if (os::stack_position() - thread.stack_low < spare) {
    has_overflowed = true;
    vm::request_abort(thread, vm::AbortReason::Interrupted);
  }
  if (vm::abort_reason() != vm::AbortReason::None) vm::answer_poll();
}

}  // namespace hunch::runtime::inspection
