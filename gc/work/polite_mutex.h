#pragma once

#include <atomic>
#include <mutex>

#include "gc/work/spin_lock.h"

namespace hunch::gc {

// A thread that takes a plain mutex for one step after another has it again before a waiter can wake, and so may keep
// that waiter out for the whole job.
class PoliteMutex {
 public:
  void lock() {
    if (mutex_.try_lock()) return;
    ++waiters_;
    mutex_.lock();
    --waiters_;
  }

  void unlock() { mutex_.unlock(); }

  // Such a thread calls this before each step.
  void let_waiters_go() const {
    spin_until([this] { return waiters_.load(std::memory_order_relaxed) == 0; });
  }

 private:
  std::mutex mutex_;
  std::atomic<int> waiters_ = 0;
};

}  // namespace hunch::gc
