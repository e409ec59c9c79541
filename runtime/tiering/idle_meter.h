#pragma once

#include <chrono>

namespace hunch::runtime {

// Tells one thread whether the rest of the process leaves it a core.
class IdleMeter {
 public:
  IdleMeter();

  bool has_idle_core();

 private:
  using Clock = std::chrono::steady_clock;

  const int core_count_;
  bool has_idle_core_;
  Clock::time_point window_start_ = Clock::now();
  std::chrono::nanoseconds used_before_window_;
};

}  // namespace hunch::runtime
