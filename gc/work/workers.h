#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "base/function_ref.h"
#include "gc/work/effort.h"
#include "gc/work/spin_lock.h"

namespace hunch::gc {

// Keeps one worker's data off the next one's cache lines. An aligned type would too, but a collection must be able to
// allocate from the memory reserve, which does not align.
using Padding = std::array<char, 64>;

// The threads that share a phase of a collection. The caller is worker 0, and the others start when first needed. It
// never waits for one that has not come, so a task must be one that worker 0 could finish alone.
//
// One thread runs tasks at a time.
class Workers {
 public:
  // Of the tasks that were run.
  struct Times {
    Clock::duration elapsed{};
    Clock::duration work{};      // Of all workers, less their waits for each other.
    Clock::duration critical{};  // For which only one had work, if all had for the rest.
  };

  explicit Workers(unsigned count) : count_(count) {}
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers() { stop(); }

  unsigned count() const { return count_; }

  // Sharing has a price, and gains nothing on a long list or a busy machine. After tasks in which it gained little,
  // this advises against a few.
  bool advises_sharing();

  // Calls `task` with the number of each worker that comes, up to `most` of them, and returns when they have all left.
  void run(unsigned most, FunctionRef<void(unsigned)> task);

  // For a worker that has nothing to do until another gets on.
  void idle_until(const auto& is_done) {
    if (is_done()) return;
    const Clock::time_point started = Clock::now();
    spin_until(is_done);
    work_ticks_ -= (Clock::now() - started).count();
  }

  // Since the last call.
  Times take_times();

  // Any thread may call it. The caller of `run` then works alone.
  void stop();

 private:
  void invite(unsigned helpers, const FunctionRef<void(unsigned)>& task);
  void serve();
  void perform(const FunctionRef<void(unsigned)>& task, unsigned worker);

  const unsigned count_;
  std::mutex mutex_;
  std::condition_variable invited_;
  std::vector<std::thread> threads_;
  const FunctionRef<void(unsigned)>* task_ = nullptr;
  unsigned places_ = 0;  // For helpers that have yet to come.
  unsigned next_worker_ = 0;
  bool is_stopping_ = false;
  std::atomic<unsigned> helpers_inside_ = 0;
  std::atomic<Clock::rep> work_ticks_ = 0;  // In this task.
  Times times_;
  int poor_tasks_ = 0;  // In a row.
  int refusals_left_ = 0;
};

}  // namespace hunch::gc
