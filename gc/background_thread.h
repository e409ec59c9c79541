#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

namespace hunch::gc {

class Marker;
class Mutator;

// The heap's own thread, which starts when it first has work. It drains a marker between pauses, or waits for a time.
// It cannot stop the program's threads, so after either it tells the Mutator that a collection is due.
//
// Nothing depends on its progress: pauses mark what it has not.
class BackgroundThread {
 public:
  using Clock = std::chrono::steady_clock;

  explicit BackgroundThread(Mutator& mutator) : mutator_(mutator) {}
  BackgroundThread(const BackgroundThread&) = delete;
  BackgroundThread& operator=(const BackgroundThread&) = delete;
  ~BackgroundThread() { stop(); }

  // Takes its work away, and returns once it has let go.
  void dismiss();

  // It has no other work, or has been dismissed.
  void drain(Marker& marker);
  void wait_until(Clock::time_point time);

  // Whether it has done the work that it was last given.
  bool is_done() const { return is_done_; }

  void stop();

 private:
  void wake();
  void run();

  Mutator& mutator_;
  std::mutex mutex_;  // The thread holds it while it marks.
  std::condition_variable changed_;
  std::thread thread_;
  Marker* marker_ = nullptr;
  std::optional<Clock::time_point> alarm_;
  std::atomic<bool> is_dismissed_ = false;
  std::atomic<bool> is_stopping_ = false;
  std::atomic<bool> is_done_ = false;
};

}  // namespace hunch::gc
