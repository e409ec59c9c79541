#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>

#include "base/os_stack.h"
#include "vm/threads/thread.h"

// An abort takes a thread out of managed code against the program's will. Only a contained world has them.
//
// Any thread may *request* one. That wakes the target from its waits and sends all its polls down their slow path.
// The class library is not written to be stopped between any two statements, so for a while the request is held back
// at the library's polls, in the hope of one in the script. Then the thread starts *unwinding*. It does so at once if
// it throws or waits.
//
// While it unwinds, no catch or filter of the script's is consulted, and every new exception just carries the abort on.
// Finally blocks do run, so that locks are released, but each has a budget of polls, and all share one deadline. C++
// code sees an ordinary PendingException. If it or some native code swallows that, the next poll throws again.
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

bool is_in_class_library(const Method* method);

// Any thread. The caller keeps `thread` from detaching. An earlier reason stays, except that Shutdown outranks all.
void request_abort(Thread& thread, AbortReason reason);

// The rest are about the calling thread.
AbortReason abort_reason();
std::string describe_abort();

// The slow path of a poll in machine code. It may leave an exception pending.
void answer_poll();

// Throws PendingException if there is an abort. Managed mode.
void throw_if_aborting();

// Like `changed.wait`, for a condition that an abort does not signal. Returns false if there is one.
bool wait_unless_aborted(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                         FunctionRef<bool()> is_over);

// Starts or resumes unwinding, and makes the abort's exception pending.
void raise_abort();

// Whether a finally block may still run. If so, it has a fresh budget.
bool admit_finally();

// The abort is leaving managed code for its C++ caller.
void exhaust_abort_budget();

// Lets a thread that is being shut down run some more code, on the terms of a finally block.
void renew_abort_grace();

}  // namespace hunch::vm
