#pragma once

#include <cstddef>
#include <cstdint>
#include <random>

#include "gc/heap.h"

namespace hunch::gc {

// When to collect, and how much. Not thread-safe.
class Policy {
 public:
  explicit Policy(const HeapOptions& options);

  size_t limit() const { return limit_; }

  // How much may be allocated young before a minor collection.
  size_t nursery_budget() const { return nursery_budget_; }
  size_t survivor_capacity() const;

  // Whether the tenured spaces, at this size, are due a major collection.
  bool wants_major(size_t tenured_bytes) const { return tenured_bytes + native_pressure_ > major_threshold_; }

  // What a collection that the nursery's budget brought on should be.
  Collection choose_collection(size_t tenured_bytes);

  void add_native_pressure(size_t size_in_bytes);

  // The threads ran for `run_nanoseconds` and then paused while the nursery was collected.
  void note_minor(uint64_t run_nanoseconds, uint64_t pause_nanoseconds);
  void note_major(size_t tenured_bytes);

  // Sets the stress mode's next budget.
  void note_stress_collection(uint64_t allocated_bytes, size_t work_in_bytes);

 private:
  size_t limit_;
  size_t smallest_nursery_;
  size_t largest_nursery_;
  size_t nursery_budget_;
  size_t major_threshold_ = 0;
  size_t native_pressure_ = 0;
  double pause_share_ = 0;  // A moving average of the share of time spent in minor collections.
  bool stress_;
  std::minstd_rand random_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): a stressed run must be repeatable.
};

}  // namespace hunch::gc
