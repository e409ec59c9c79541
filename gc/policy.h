#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>

#include "gc/heap.h"

namespace hunch::gc {

// What a minor collection that the nursery's budget brought on did.
struct MinorReport {
  uint64_t run_nanoseconds;  // Since the collection before.
  uint64_t pause_nanoseconds;
  size_t aged_bytes;            // Were in the nursery from the collection before.
  size_t surviving_aged_bytes;  // Of those.
  size_t large_bytes;           // Were born young.
  size_t surviving_large_bytes;
};

// When to collect, and how much. Not thread-safe.
class Policy {
 public:
  explicit Policy(const HeapOptions& options);

  size_t limit() const { return limit_; }

  // How much the nursery may hold before a minor collection, with what the last one left there.
  size_t nursery_size() const { return nursery_size_; }
  size_t nursery_budget(size_t surviving_bytes) const;

  // How much a minor collection may leave in the nursery.
  size_t survivor_capacity() const { return direct_promotions_left_ != 0 ? 0 : nursery_size_ / 3; }

  // Whether a large object should start in the nursery, where it can die without a major collection.
  bool starts_young(size_t size_in_bytes) const {
    return large_objects_die_young_ && size_in_bytes <= nursery_size_ / 2;
  }

  // How much the tenured spaces may grow from one major collection to the next.
  size_t allowed_growth() const { return allowed_growth_; }

  // Whether the tenured spaces, at this size, are due a major collection.
  bool wants_major(size_t tenured_bytes) const { return tenured_bytes + native_pressure_ > major_threshold_; }

  // What a collection that the nursery's budget brought on should be, at the least.
  Collection choose_collection();

  void add_native_pressure(size_t size_in_bytes);
  void note_minor(const MinorReport& report);
  void note_major(size_t tenured_bytes, size_t freed_large_bytes);

  // Sets the stress mode's next budget.
  void note_stress_collection(uint64_t allocated_bytes, size_t work_in_bytes);

 private:
  size_t limit_;
  bool is_nursery_fixed_;
  size_t smallest_nursery_;
  size_t largest_nursery_;
  size_t nursery_size_;
  size_t allowed_growth_ = 0;
  size_t major_threshold_ = 0;
  size_t native_pressure_ = 0;
  double pause_share_ = 0;  // A moving average of the share of time spent in minor collections.
  int direct_promotions_left_ = 0;
  bool large_objects_die_young_ = false;
  std::optional<size_t> stress_budget_;
  std::minstd_rand random_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): a stressed run must be repeatable.
};

}  // namespace hunch::gc
