#pragma once

#include <atomic>
#include <thread>

#include "base/architecture.h"

namespace hunch::gc {

// Waking a sleeper takes as long as a good part of a pause, so workers wait for each other awake. They yield after some
// tens of microseconds, since the one that they wait for may need this processor.
void spin_until(const auto& is_done) {
  for (int turn = 0; !is_done();) {
    if (turn < 2000) {
      ++turn;
      os::pause_processor();
    } else {
      std::this_thread::yield();
    }
  }
}

// For what workers share.
class SpinLock {
 public:
  void lock() {
    while (is_held_.exchange(true, std::memory_order_acquire))
      spin_until([this] { return !is_held_.load(std::memory_order_relaxed); });
  }

  void unlock() { is_held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> is_held_ = false;
};

}  // namespace hunch::gc
