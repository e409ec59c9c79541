#pragma once

#include <atomic>
#include <chrono>

#include "vm/profile/profile.h"

namespace hunch::vm {

struct MethodState;
struct SideExit;

// How much it takes for guesses to count as stale.
enum class Patience : uint8_t {
  Usual,    // Thousands of misses, close together.
  Untimed,  // As many, however far apart.
  None,     // A few.
};

// Watches a call site whose guesses should seldom miss. Its optimised code counts each miss down, and hands the runtime
// a sample of what it met whenever the count goes below zero.
struct MissCounter {
  // Both are null unless the method may be compiled again. The profile is what the guesses came from.
  std::atomic<MethodState*> compiled;
  TargetHistogram* profile;
  SideExit* loop_exit = nullptr;  // By which a running loop may leave the guesses behind.
  std::atomic<int32_t> misses_left = 0;
  std::atomic<uint32_t> sample_count = 0;
  std::atomic<std::chrono::steady_clock::time_point> first_sample_time{};
  TargetHistogram samples{};

  // Returns true when misses have come so thick that the guesses are stale. It then rests, and keeps its samples.
  bool take_sample(const void* target, Patience patience);

  // Makes the samples outweigh all else in the profile.
  void revise_profile() const;

  void start_again();
};

}  // namespace hunch::vm
