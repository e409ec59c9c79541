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

enum class AbortReason : uint8_t { None, Interrupted, StackOverflow, Shutdown };

// Other threads write only `reason`.
struct AbortState {
  enum class Phase : uint8_t { Unnoticed, HeldBack, Unwinding };

  std::atomic<AbortReason> reason = AbortReason::None;
  Phase phase = Phase::Unnoticed;
  int32_t polls_left = 0;
  std::chrono::steady_clock::time_point deadline;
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

// The rest are about the calling thread.
AbortReason abort_reason();

// Like `changed.wait`, for a condition that an abort does not signal. Returns false if there is one.
bool wait_unless_aborted(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                         FunctionRef<bool()> is_over);

}  // namespace hunch::vm
