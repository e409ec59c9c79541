#pragma once

#include <atomic>
#include <chrono>

namespace hunch::runtime {

// Tells whether the program is starting up, or entering a new phase: it is calling methods for the first time at a
// great rate. Most of what looks hot then is about to go cold. Any thread may call.
class StartupMeter {
 public:
  void note_first_call() {
    if (++first_calls_ % burst_size != 0) return;
    const Clock::time_point now = Clock::now();
    if (now - last_mark_.exchange(now) < longest_burst) busy_until_ = now + longest_burst;
  }

  bool is_starting_up() const { return Clock::now() < busy_until_.load(); }

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr uint32_t burst_size = 32;
  static constexpr std::chrono::milliseconds longest_burst{50};

  std::atomic<uint32_t> first_calls_ = 0;
  std::atomic<Clock::time_point> last_mark_ = Clock::now();
  std::atomic<Clock::time_point> busy_until_ = Clock::now() + longest_burst;
};

}  // namespace hunch::runtime
