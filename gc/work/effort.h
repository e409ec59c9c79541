#pragma once

#include <atomic>
#include <chrono>
#include <climits>
#include <cstddef>
#include <cstdint>

namespace hunch::gc {

using Clock = std::chrono::steady_clock;

// How far one step of a longer job may go. It ends at the first of these bounds, and by default has none.
struct Effort {
  size_t bytes = SIZE_MAX;
  Clock::time_point deadline = Clock::time_point::max();
  unsigned workers = UINT_MAX;

  // Set if the program's threads are running. The step then ends when this counts a pause that is waiting.
  const std::atomic<int>* waiting_pauses = nullptr;

  bool is_beside_program() const { return waiting_pauses != nullptr; }

  bool is_spent(size_t done_bytes) const {
    return done_bytes >= bytes || (is_beside_program() && waiting_pauses->load(std::memory_order_relaxed) != 0) ||
           (deadline != Clock::time_point::max() && Clock::now() >= deadline);
  }
};

}  // namespace hunch::gc
