#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "gc/work/effort.h"

namespace hunch::gc {

// A thread that takes short steps of work, and starts when it is first woken. Nothing may depend on its progress.
class BackgroundThread {
 public:
  static constexpr Clock::time_point at_once = Clock::time_point::min();
  static constexpr Clock::time_point when_woken = Clock::time_point::max();

  // `step` returns when to take the next.
  explicit BackgroundThread(std::function<Clock::time_point()> step) : step_(std::move(step)) {}
  BackgroundThread(const BackgroundThread&) = delete;
  BackgroundThread& operator=(const BackgroundThread&) = delete;
  ~BackgroundThread() { stop(); }

  void wake();
  void stop();

 private:
  void run();

  const std::function<Clock::time_point()> step_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::thread thread_;
  bool is_woken_ = false;
  bool is_stopping_ = false;
};

}  // namespace hunch::gc
