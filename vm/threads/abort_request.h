#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>

#include "base/function_ref.h"
#include "base/os_stack.h"
#include "vm/threads/thread.h"

// How a thread is asked to abort, and how long the request lasts. vm/execution/abort.h says what it then does.
namespace hunch::vm {

class LoadContext;

// The first three last until the host's outermost call ends. A stop lasts until the thread has left one context's code.
enum class AbortReason : uint8_t { None, Interrupted, TimedOut, StackOverflow, Stopped, Shutdown };

inline bool outlasts_calls(AbortReason reason) { return reason >= AbortReason::Stopped; }

struct AbortState {
  enum class Phase : uint8_t { Unnoticed, HeldBack, Unwinding };
  using Time = std::chrono::steady_clock::time_point;

  // Any thread may write these, holding the poll mutex. The contexts are only compared.
  std::atomic<AbortReason> reason = AbortReason::None;
  std::atomic<const LoadContext*> stopped = nullptr;  // What a stop is about.
  std::atomic<const LoadContext*> barred = nullptr;   // The thread stops if it runs this one's code.
  Time calls_due = Time::max();
  bool is_overdue = false;  // Every call times out.

  bool is_ending_stop = false;  // The frames that it has given up are still on the stack.
  Phase phase = Phase::Unnoticed;
  int32_t polls_left = 0;
  Time deadline;
  std::string place;  // The method that was running.
};

// A call from the host, on an attached thread: what can be interrupted, and what a stack overflow fails. An abort
// lasts until the outermost one ends.
class HostCall {
 public:
  explicit HostCall(Thread& thread = Thread::current()) : thread_(thread) {
    if (add_depth(1) == 1 && os::stack_position() < thread_.poll_limit.load(std::memory_order_relaxed)) [[unlikely]]
      begin_slowly();
  }
  HostCall(Thread& thread, std::adopt_lock_t /*machine code began it*/) : thread_(thread) {}
  HostCall(const HostCall&) = delete;
  HostCall& operator=(const HostCall&) = delete;
  ~HostCall() {
    if (add_depth(-1) == 0 && thread_.poll_limit.load(std::memory_order_relaxed) != thread_.stack_limit) [[unlikely]]
      end_slowly();
  }

 private:
  int32_t add_depth(int32_t change) {
    const int32_t depth = thread_.host_call_depth.load(std::memory_order_relaxed) + change;
    thread_.host_call_depth.store(depth, std::memory_order_relaxed);
    return depth;
  }

  void begin_slowly();
  void end_slowly();

  Thread& thread_;
};

// Any thread. The caller keeps `thread` from detaching. An earlier reason stays, except that Shutdown outranks all.
// It wakes nobody: see abort_thread().
void request_abort(Thread& thread, AbortReason reason);

// Likewise. Makes the thread overdue if its calls were due by `now`, and returns whether that has just happened.
// Otherwise lowers `next` to when they are.
bool time_out_if_due(Thread& thread, AbortState::Time now, AbortState::Time& next);

// Likewise. While a thread has a barred context, all its polls take their slow path. Null lifts the bar.
void bar_context(Thread& thread, const LoadContext* context);

// The thread is stopped or is the caller. Does nothing if it has another abort.
void request_stop(Thread& thread, const LoadContext& context);

// The rest are about the calling thread.
AbortReason abort_reason();

void end_stop();

// A call that has timed out already stays so.
void set_calls_due(AbortState::Time time);

// Like `changed.wait`, for a condition that an abort does not signal. Returns false if there is one.
bool wait_unless_aborted(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                         FunctionRef<bool()> is_over);

}  // namespace hunch::vm
