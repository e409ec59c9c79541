#include "vm/services/containment.h"

#include <pthread.h>

#include <system_error>
#include <utility>

#include "base/architecture.h"
#include "gc/heap.h"
#include "vm/exceptions/exceptions.h"
#include "vm/execution/abort.h"
#include "vm/execution/invoke.h"
#include "vm/failure.h"
#include "vm/loader/world.h"
#include "vm/managed_threads/managed_thread.h"
#include "vm/managed_threads/thread_registry.h"
#include "vm/services/finalizer.h"
#include "vm/threads/stack_limits.h"
#include "vm/threads/thread_details.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Nothing minds a spare one, and debuggers pass it on silently.
constexpr int cancellation_signal = SIGURG;

// Its address tells our signals from the host's.
constinit char cancellation_mark = 0;

// libSystem.Native retries a call that a signal has interrupted, but gives up on any other error.
bool cancel_system_call(const siginfo_t& info, void* context, bool /*is_last_handler*/) {
  if (info.si_code != SI_QUEUE || info.si_value.sival_ptr != &cancellation_mark) return false;
  const Thread* thread = Thread::current_or_null();
  if (thread != nullptr && thread->details().is_in_system_wait) os::cancel_interrupted_system_call(context);
  return true;
}

}  // namespace

void Containment::interrupt(uint32_t thread_id) {
  bool has_found = false;
  world_.suspension->for_each_running_thread([&](Thread& thread) {
    if (thread.host_call_depth == 0 || (thread_id != all_threads && thread.id != thread_id)) return;
    abort_thread(thread, AbortReason::Interrupted);
    has_found = true;
  });
  if (has_found) notice_aborts();
}

void Containment::notice_aborts() {
  const std::lock_guard lock(mutex_);
  if (is_stopping_) return;
  has_interruptions_ = true;
  try {
    start_watching();
  } catch (const std::exception&) {
    cancel_system_waits();  // With no thread to try again, a wait that has not quite begun is missed.
  }
  changed_.notify_one();
}

// A host may set one for each call, so the watcher is woken only if it would sleep for too long.
void Containment::set_deadline(AbortState::Time time) {
  if (time == AbortState::Time::max()) return set_calls_due(time);
  const std::lock_guard lock(mutex_);
  try {
    start_watching();
  } catch (const std::system_error&) {
    fail(FailureKind::OutOfMemory, "the system has no thread to spare for deadlines");
  }
  set_calls_due(time);
  if (time_out_if_due(Thread::current(), Clock::now(), time) || time >= next_deadline_) return;
  next_deadline_ = time;
  changed_.notify_one();
}

// The mutex is held for these two.
void Containment::start_watching() {
  if (!watcher_.joinable() && !is_stopping_) watcher_ = std::thread([this] { watch(); });
}

void Containment::time_out_calls() {
  const Clock::time_point now = Clock::now();
  if (now < next_deadline_) return;
  next_deadline_ = AbortState::Time::max();
  world_.suspension->for_each_running_thread([&](Thread& thread) {
    if (!time_out_if_due(thread, now, next_deadline_)) return;
    thread.details().identity->notice_abort();
    has_interruptions_ = true;
  });
}

void Containment::watch() {
  std::unique_lock lock(mutex_);
  while (!is_stopping_) {
    time_out_calls();
    has_interruptions_ = has_interruptions_ && cancel_system_waits();
    changed_.wait_until(lock, has_interruptions_ ? std::min(next_deadline_, Clock::now() + 5ms) : next_deadline_);
  }
}

void Containment::stop_watching() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_one();
  if (watcher_.joinable()) watcher_.join();
}

// Returns whether any thread is still being aborted.
bool Containment::cancel_system_waits() {
  bool is_any_aborting = false;
  world_.suspension->for_each_running_thread([&](const Thread& thread) {
    const ThreadDetails& details = thread.details();
    const AbortReason reason = details.abort.reason;
    if (reason == AbortReason::None || (!outlasts_calls(reason) && thread.host_call_depth == 0)) return;
    is_any_aborting = true;
    if (!details.is_in_system_wait) return;
    std::call_once(signal_claimed_, [this] { cancellation_signal_.emplace(cancellation_signal, cancel_system_call); });
    pthread_sigqueue(details.native_thread, cancellation_signal, {.sival_ptr = &cancellation_mark});
  });
  return is_any_aborting;
}

// An aborted thread cannot stay in managed code for ever, so only time without any such thread counts.
bool Containment::wait_for_other_threads(std::chrono::milliseconds patience) {
  for (Clock::time_point last_progress = Clock::now();;) {
    cancel_system_waits();
    const bool have_own_ended = world_.threads->roster().wait_for_own_threads(1ms);
    // The signal thread is a guest, and looks idle just as it enters a callback.
    const bool is_calling_back = SystemShim::is_calling_back();
    if (!is_calling_back) world_.threads->detach_idle_guests();
    size_t attached_count = 0;
    world_.suspension->for_each_running_thread([&](const Thread& thread) {
      attached_count++;
      if (thread.is_in_managed_mode()) last_progress = Clock::now();
    });
    if (have_own_ended && attached_count == 1 && !is_calling_back) return true;
    if (Clock::now() - last_progress >= patience) return false;
    if (have_own_ended) std::this_thread::sleep_for(1ms);
  }
}

// Other finalizers do not run, as at the end of a process: their objects are still reachable, and would not expect it.
void Containment::run_critical_finalizers() {
  const ManagedScope managed;
  Finalizer& finalizer = *world_.finalizer;
  for (size_t left = world_.heap->condemn_critical_objects(); left != 0; left--) {
    const Root<> object(static_cast<Object*>(world_.heap->next_to_finalize()));
    if (object == nullptr) return;
    if (object->type->is(CoreType::Thread)) continue;
    renew_abort_grace();
    try {
      Method* finalize = finalizer.method_of(object->type);
      call(finalize, object.get());
    } catch (...) {
      take_pending_exception();
    }
  }
}

bool Containment::shut_down() {
  if (is_shut_down_) return true;
  world_.threads->attach();
  const bool is_first_try = !std::exchange(has_begun_shutdown_, true);
  if (is_first_try) {
    stop_watching();
    SystemShim::disconnect_callbacks();
    world_.finalizer->ask_to_stop();
    world_.threads->abort_all_threads();
  }
  is_shut_down_ = wait_for_other_threads(is_first_try ? 1000ms : 0ms);
  if (is_shut_down_) with_ample_stack([this] { run_critical_finalizers(); });
  world_.threads->detach();
  return is_shut_down_;
}

}  // namespace hunch::vm
