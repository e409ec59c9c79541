#pragma once

#include <atomic>
#include <chrono>

#include "vm/profile/profile.h"
#include "vm/tuning.h"

namespace hunch::vm {

struct MethodState;

// Watches a call site whose guesses should seldom miss. Its optimised code counts each miss down, and hands the runtime
// a sample of what it met whenever the count goes below zero.
struct MissCounter {
  MethodState* compiled;
  TargetHistogram* profile;  // What the guesses came from.
  std::atomic<int32_t> misses_left = tuning::misses_per_sample - 1;
  std::atomic<uint32_t> sample_count = 0;
  std::atomic<std::chrono::steady_clock::time_point> first_sample_time{};
  TargetHistogram samples{};

  // Returns true, once, when misses have come so thick that the guesses are stale. The samples then outweigh all else
  // in the profile.
  bool take_sample(const void* target, bool ignores_time);
};

}  // namespace hunch::vm
