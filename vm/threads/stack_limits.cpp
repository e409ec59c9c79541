#include "vm/threads/stack_limits.h"

#include <algorithm>

#include "vm/threads/thread_details.h"
#include "vm/tuning.h"

namespace hunch::vm {
namespace {

void set_foreign_stack(Thread& thread, bool is_foreign) {
  if (thread.details().is_on_foreign_stack.exchange(is_foreign) != is_foreign) set_stack_limits(thread);
}

// Makes the spare stack the thread's own for a while.
class SpareStackScope {
 public:
  explicit SpareStackScope(Thread& thread) : thread_(thread), low_(thread.stack_low), high_(thread.stack_high) {
    const uintptr_t low = thread.details().spare_stack->low();
    set_bounds(low, low + os::SpareStack::size_in_bytes);
  }
  SpareStackScope(const SpareStackScope&) = delete;
  SpareStackScope& operator=(const SpareStackScope&) = delete;
  ~SpareStackScope() { set_bounds(low_, high_); }

 private:
  void set_bounds(uintptr_t low, uintptr_t high) {
    thread_.stack_low = low;
    thread_.stack_high = high;
    set_stack_limits(thread_);
  }

  Thread& thread_;
  uintptr_t low_;
  uintptr_t high_;
};

}  // namespace

void set_stack_limits(Thread& thread) {
  if (!thread.details().has_stack_limits) return;
  const uintptr_t reserve =
      std::clamp((thread.stack_high - thread.stack_low) / 4, tuning::least_stack_reserve, tuning::most_stack_reserve);
  const std::lock_guard lock(thread.details().poll_mutex);
  thread.stack_limit = thread.stack_low + reserve;
  thread.stack_floor = thread.details().is_on_foreign_stack ? 0 : thread.stack_low + reserve / 2;
  thread.change_poll_requests(0, 0);
}

bool is_past_stack_limit() {
  notice_foreign_stack();
  const Thread& thread = Thread::current();
  const ThreadDetails& details = thread.details();
  const bool is_handling =
      details.exceptions_being_dispatched != 0 || details.abort.phase == AbortState::Phase::Unwinding;
  return os::stack_position() < (is_handling || details.is_on_foreign_stack ? thread.stack_floor : thread.stack_limit);
}

bool has_sufficient_stack() {
  const Thread& thread = Thread::current();
  if (thread.details().is_on_foreign_stack) return true;
  if (thread.stack_limit == 0) return os::stack_position() >= thread.stack_low + tuning::most_stack_reserve;
  return os::stack_position() >= thread.stack_limit + (thread.stack_limit - thread.stack_floor);
}

void note_overflow(Thread& thread) {
  if (thread.host_call_depth != 0) request_abort(thread, AbortReason::StackOverflow);
}

void require_stack() {
  Thread* thread = Thread::current_or_null();
  if (thread == nullptr || os::stack_position() >= thread->stack_floor || os::stack_position() < thread->stack_low)
    return;
  note_overflow(*thread);
  throw StackExhausted{};
}

void with_ample_stack(FunctionRef<void()> function) {
  Thread* thread = Thread::current_or_null();
  if (thread == nullptr || thread->stack_limit == 0) return function();
  const uintptr_t position = os::stack_position();
  if (position >= thread->stack_low + tuning::ample_stack_room && position < thread->stack_high) return function();

  std::optional<os::SpareStack>& spare = thread->details().spare_stack;
  if (!spare) spare.emplace();
  if (thread->stack_low == spare->low()) {
    note_overflow(*thread);
    throw StackExhausted{};
  }
  const SpareStackScope scope(*thread);
  spare->run(function);
}

void notice_foreign_stack() {
  // One that lies above the thread's own never looks as if it had overflowed.
  if (os::stack_position() < Thread::current().stack_low) set_foreign_stack(Thread::current(), true);
}

void forget_foreign_stack() { set_foreign_stack(Thread::current(), false); }

}  // namespace hunch::vm
