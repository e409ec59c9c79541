#pragma once

#include <atomic>
#include <chrono>

#include "runtime/tiering/tuning.h"

namespace hunch::runtime {

// Tells whether the program is starting up, or entering a new phase: it is calling methods for the first time at a
// great rate. Any thread may call.
class StartupMeter {
 public:
  void note_first_call() {
    if (++first_calls_ % tuning::startup_burst_size != 0) return;
    const Clock::time_point now = Clock::now();
    if (now - last_mark_.exchange(now) < tuning::longest_startup_burst)
      busy_until_ = now + tuning::longest_startup_burst;
  }

  bool is_starting_up() const { return Clock::now() < busy_until_.load(); }

 private:
  using Clock = std::chrono::steady_clock;

  std::atomic<uint32_t> first_calls_ = 0;
  std::atomic<Clock::time_point> last_mark_ = Clock::now();
  std::atomic<Clock::time_point> busy_until_ = Clock::now() + tuning::longest_startup_burst;
};

}  // namespace hunch::runtime
