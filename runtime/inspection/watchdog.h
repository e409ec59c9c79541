#pragma once

#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "base/function_ref.h"

namespace hunch::vm {
class Thread;
}

namespace hunch::runtime::inspection {

// Ends the calls into the program that a debugger makes, if they run for too long. It starts a thread at its first use.
class Watchdog {
 public:
  using Clock = std::chrono::steady_clock;

  Watchdog() = default;
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  enum class Outcome : uint8_t { Finished, TimedOut, Overflowed };

  // Aborts `body` once `limit` has passed. What else it throws comes out. Any attached thread, in managed mode.
  Outcome run(Clock::duration limit, FunctionRef<void()> body);

  // Whether a call has outlived its abort, as one that is blocked in native code does.
  bool is_any_stuck();

  // Whether the calling thread is inside `run`.
  static bool is_evaluating();

  // For a step point of such a thread. Leaves an abort pending if it has one, or is short of stack.
  static void check_evaluation();

 private:
  struct Watched {
    vm::Thread* thread;
    Clock::time_point deadline;
  };

  void watch();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Watched> watched_;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace hunch::runtime::inspection
