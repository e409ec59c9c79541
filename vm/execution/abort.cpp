#include "vm/execution/abort.h"

#include "vm/execution/exception_support.h"
#include "vm/execution/stopped_code.h"
#include "vm/failure.h"
#include "vm/frames/frame_walker.h"
#include "vm/frames/frames.h"
#include "vm/loader/class_library.h"
#include "vm/loader/debugger.h"
#include "vm/loader/world.h"
#include "vm/threads/stack_limits.h"
#include "vm/threads/thread_details.h"
#include "vm/tuning.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

using Clock = std::chrono::steady_clock;
using enum AbortState::Phase;

AbortState& own_state() { return Thread::current().details().abort; }

void enter_phase(AbortState& state, AbortState::Phase phase) {
  state.phase = phase;
  state.polls_left = tuning::abort_poll_budget;
  state.deadline = Clock::now() + tuning::abort_time_budget;
}

bool spend_poll(AbortState& state) { return state.polls_left-- > 0 && Clock::now() < state.deadline; }

template <typename Predicate>
const Method* find_running_method(const Predicate& is_wanted) {
  const Method* found = nullptr;
  for_each_logical_frame([&](const LogicalFrame& frame) {
    if (is_wanted(frame.method)) found = frame.method;
    return found == nullptr;
  });
  return found;
}

bool is_at_poll_of_script() {
  if (const AbortState& state = own_state(); state.reason == AbortReason::Stopped)
    return is_at_stopping_place(*state.stopped);
  const Method* newest = find_running_method([](const Method*) { return true; });
  return newest != nullptr && !is_in_class_library(newest);
}

// Only in a contained world does the optimiser keep a poll's handlers ready for it.
bool can_throw_from_poll(const Thread& thread) {
  bool can_throw = false;
  for_each_frame(thread, [&](const FrameWalker& frame) {
    can_throw = frame.code().tier != Tier::Optimized || frame.safepoint().region == no_index;
    return false;
  });
  return can_throw;
}

}  // namespace

bool is_in_class_library(const Method* method) {
  return method->module() != nullptr && is_of_class_library(*method->module());
}

std::string describe_abort() {
  const AbortState& state = own_state();
  const std::string place = state.place.empty() ? "" : " in " + state.place;
  switch (state.reason) {
    case AbortReason::Interrupted: return "the call was interrupted" + place;
    case AbortReason::TimedOut: return "the call ran past its deadline" + place;
    case AbortReason::Stopped: return "the script is being stopped";
    case AbortReason::StackOverflow: return "the stack overflowed" + place;
    default: return "the runtime is being destroyed";
  }
}

bool is_aborting() {
  if (abort_reason() == AbortReason::Stopped && !find_stop_edge(Thread::current(), *own_state().stopped)) end_stop();
  return abort_reason() != AbortReason::None;
}

void answer_poll() {
  Thread& thread = Thread::current();
  thread.poll();
  if (Debugger* debugger = thread.world().debugger) debugger->wait_while_stopped();
  const bool is_contained = thread.world().containment != nullptr;
  if (!is_contained && (abort_reason() == AbortReason::None || !can_throw_from_poll(thread))) return;
  if (is_contained && is_past_stack_limit()) return raise_stack_overflow();
  AbortState& state = own_state();
  if (const LoadContext* barred = state.barred; barred != nullptr && is_at_stopping_place(*barred))
    request_stop(thread, *barred);
  if (!is_aborting()) return;

  if (state.phase == Unnoticed) enter_phase(state, HeldBack);
  if (!spend_poll(state) || (state.phase == HeldBack && is_at_poll_of_script())) raise_abort();
}

void throw_if_aborting() {
  if (!is_aborting()) return;
  raise_abort();
  throw PendingException{};
}

void throw_if_barred(const LoadContext& context) {
  if (own_state().barred != &context) return;
  request_stop(Thread::current(), context);
  throw_if_aborting();
}

void raise_abort() {
  Thread& thread = Thread::current();
  AbortState& state = own_state();
  if (state.phase != Unwinding) {
    // Its plain name, since a fuller one would take the loader, and there may be no stack for that.
    const Method* running = find_running_method([](const Method* method) { return !is_in_class_library(method); });
    if (running != nullptr) state.place = std::string(running->owner()->name()) + '.' + std::string(running->name());
    enter_phase(state, Unwinding);
  }
  // No script sees it, so any object will do that needs no making.
  thread.pending_exception = thread.world().exception_support->stack_overflow_exception();
}

void raise_stack_overflow() {
  Thread& thread = Thread::current();
  note_overflow(thread);
  if (is_aborting()) return raise_abort();
  thread.pending_exception = thread.world().exception_support->stack_overflow_exception();
}

bool admit_finally() {
  AbortState& state = own_state();
  state.polls_left = tuning::abort_poll_budget;
  return Clock::now() < state.deadline;
}

void exhaust_abort_budget() { own_state().polls_left = 0; }

void renew_abort_grace() { enter_phase(own_state(), Unwinding); }

}  // namespace hunch::vm
