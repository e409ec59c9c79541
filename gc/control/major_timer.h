#pragma once

#include <optional>

#include "gc/control/policy.h"
#include "gc/spaces/spaces.h"
#include "gc/tuning.h"
#include "gc/work/effort.h"

namespace hunch::gc {

// Brings on a major collection when there has long been none, so that an idle program shrinks.
class MajorTimer {
 public:
  MajorTimer(const Spaces& spaces, const Policy& policy) : spaces_(spaces), policy_(policy) {}

  // Returns whether it was not running, and now is.
  bool start(size_t resident_bytes) {
    if (policy_.defers_majors) reset();
    if (due_ || policy_.defers_majors) return false;
    const auto wait = policy_.time_to_next_major(resident_bytes);
    if (wait) due_ = Clock::now() + *wait;
    nearness_at_start_ = nearness();
    return wait.has_value();
  }

  Clock::time_point due_time() const { return due_.value_or(Clock::time_point::max()); }

  // A heap that grows apace will have one soon enough, so its timer starts again.
  bool is_due(Clock::time_point now) {
    if (now < due_time()) return false;
    if (nearness() < nearness_at_start_ + tuning::growth_to_skip_timed) return true;
    reset();
    return false;
  }

  void reset() { due_.reset(); }

 private:
  double nearness() const { return policy_.major_nearness(spaces_.tenured_bytes()); }

  const Spaces& spaces_;
  const Policy& policy_;
  std::optional<Clock::time_point> due_;
  double nearness_at_start_ = 0;
};

}  // namespace hunch::gc
