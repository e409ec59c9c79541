#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>

#include "runtime/tiering/tuning.h"

namespace hunch::runtime {

// Limits how fast instantiations over reference types are given probes. Their tier-0 code was only copied, so a program
// can afford tens of thousands, and each of those would be compiled twice more for a few hundred calls. Any thread may
// call.
class SiblingRation {
 public:
  // Returns whether there was a share left.
  bool take() {
    const Clock::time_point now = Clock::now();
    const Clock::time_point due = std::max(whole_again_at_.load(std::memory_order_relaxed), now);
    if (due - now >= tuning::siblings_probed_at_once * tuning::time_to_earn_sibling_probes) return false;
    whole_again_at_.store(due + tuning::time_to_earn_sibling_probes, std::memory_order_relaxed);
    return true;
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::atomic<Clock::time_point> whole_again_at_ = Clock::time_point();
};

}  // namespace hunch::runtime
