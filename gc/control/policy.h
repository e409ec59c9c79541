#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include "gc/control/pause_budget.h"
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
  size_t tenured_bytes;  // Before it.
};

// What a major collection did.
struct MajorReport {
  size_t tenured_bytes;   // Are left.
  size_t unproven_bytes;  // Of those: they came during marking, and were taken to be alive.
  size_t freed_bytes;
  size_t freed_large_bytes;
  bool was_timed;
};

// When to collect, and how much. Not thread-safe.
class Policy {
 public:
  explicit Policy(const HeapOptions& options);

  size_t limit() const { return limit_; }

  // The heap has addresses for this much.
  size_t highest_limit() const { return highest_limit_; }

  // Returns false, and does nothing, if more is in use.
  bool set_limit(size_t limit_in_bytes, size_t tenured_bytes);

  unsigned workers() const { return workers_; }
  PauseBudget& pauses() { return pauses_; }
  const PauseBudget& pauses() const { return pauses_; }

  // A program that has been refused memory may still fill the nursery, so that it can handle the failure. This ends
  // that grace for one that keeps it all.
  bool is_far_over_limit(size_t tenured_bytes) const { return tenured_bytes > limit_ + nursery_size(); }

  // How much the nursery may hold before a minor collection, with what the last one left there.
  size_t nursery_size() const;
  size_t usual_nursery_size() const { return nursery_size_; }  // If pauses were not bounded.
  size_t nursery_budget(size_t surviving_bytes) const;

  // How much a minor collection may leave in the nursery.
  size_t survivor_capacity() const { return direct_promotions_left_ != 0 ? 0 : nursery_size() / 3; }

  // Whether a large object should start in the nursery, where it can die without a major collection.
  bool starts_young(size_t size_in_bytes) const {
    return large_objects_die_young_ && size_in_bytes <= nursery_size() / 2;
  }

  // How much the tenured spaces may grow from one major collection to the next.
  size_t allowed_growth() const { return allowed_growth_; }

  // Whether the tenured spaces, at this size, are due a major collection, or the next step of one.
  bool wants_major(size_t tenured_bytes) const;

  bool defers_majors = false;  // Until the heap has reached half its limit.

  // From 0 just after a major collection to 1 when the next is due.
  double major_nearness(size_t tenured_bytes) const;

  // How long after a major collection another is due in any case, to find what has died. Nothing if too little memory
  // is at stake.
  std::optional<std::chrono::milliseconds> time_to_next_major(size_t resident_bytes) const;

  // A major collection starts. Returns whether its pauses are to be bounded, though the program has not asked for that.
  bool start_marking(size_t tenured_bytes);

  // How much this pause must mark, so that the trace ends before the heap has outgrown its allowance. SIZE_MAX if it
  // has, and the trace must end now.
  size_t marking_debt(size_t tenured_bytes, size_t traced_bytes);

  // The regions of the old space that are worth emptying after a major collection, the sparsest first.
  std::vector<size_t> sparse_regions(std::span<const uint32_t> live_bytes, Cause cause, size_t wasted_bytes) const;

  // For the stress mode: a random number below `bound`.
  size_t draw(size_t bound) { return random_() % bound; }

  void add_native_pressure(size_t size_in_bytes);
  void note_minor(const MinorReport& report);
  void note_major(const MajorReport& report);

  // Sets the stress mode's next budget.
  void note_stress_collection(uint64_t allocated_bytes, size_t work_in_bytes);

 private:
  void set_budgets(size_t tenured_bytes);

  size_t limit_;
  const size_t highest_limit_;
  const unsigned workers_;
  PauseBudget pauses_;
  const bool is_nursery_fixed_;
  size_t smallest_nursery_;
  size_t largest_nursery_;
  size_t nursery_size_;    // That is best for throughput.
  size_t live_bytes_ = 0;  // At the last major collection.
  size_t allowed_growth_ = 0;
  size_t major_threshold_ = 0;
  size_t native_pressure_ = 0;
  size_t bytes_to_mark_ = 0;          // At most. These two describe the marking in progress.
  size_t weight_before_marking_ = 0;  // The tenured bytes and the native pressure.
  int fruitless_timed_majors_ = 0;    // In a row.
  double pause_share_ = 0;            // A moving average of the share of time spent in minor collections.
  int direct_promotions_left_ = 0;
  bool large_objects_die_young_ = false;
  std::optional<size_t> stress_budget_;
  std::minstd_rand random_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): a stressed run must be repeatable.
};

}  // namespace hunch::gc
