#pragma once

#include <utility>
#include <vector>

#include "gc/control/policy.h"
#include "gc/spaces/spaces.h"
#include "gc/work/effort.h"

namespace hunch::gc {

// What follows a trace: sweeps, and then gives the system back the memory that is not likely to be wanted. It goes in
// short steps, so that none of it need lie in a pause. The heap's mutex guards it.
class Reclaimer {
 public:
  Reclaimer(Spaces& spaces, const Policy& policy) : spaces_(spaces), policy_(policy) {}

  // The policy has been told of the collection, before which the spaces had so much in use.
  void start(Cause cause, size_t old_bytes, size_t large_bytes, bool is_idle);

  // Memory of the old space that is free until after the next trace.
  void add_vacated(std::span<const Range> ranges);

  bool is_sweeping() const { return is_sweeping_; }
  bool has_work() const { return is_sweeping_ || !spare_.empty(); }
  void step();
  void finish_sweeping();
  void finish();

  // The opposite: memory that the next pauses will promote to should be faulted in before then.
  void note_promotion(size_t promoted_bytes);
  std::vector<Range> take_memory_to_warm() { return std::exchange(to_warm_, {}); }
  Clock::duration longest_fault() const;

  // Of the tenured spaces, in use or not, once the work is done.
  size_t resident_bytes() const { return resident_old_bytes() + resident_large_bytes(); }
  PartSizes measure_parts() const;

  // Whether so many more bytes of large objects fit under the limit.
  bool has_room_for(size_t size_in_bytes) const;

 private:
  struct Spare {
    Range range;
    bool is_vacated;  // If not, it may have been used since.
  };

  size_t resident_old_bytes() const { return std::max(spaces_.old.used_bytes(), resident_old_bytes_); }
  size_t resident_large_bytes(size_t more_bytes = 0) const {
    return std::max(spaces_.large.used_bytes() + more_bytes, resident_large_bytes_);
  }

  void plan();
  size_t keep_or_release(std::span<const Range> ranges, size_t kept_bytes);
  void release_some();

  Spaces& spaces_;
  const Policy& policy_;
  Cause cause_{};
  bool is_idle_ = false;  // The program has long brought on no collection, so it has no use for the nursery.
  bool is_sweeping_ = false;
  std::vector<Spare> spare_;
  std::vector<Range> to_warm_;
  Range warmed_;
  size_t recent_old_peak_ = 0;  // Earlier peaks count for less.
  size_t resident_old_bytes_ = 0;
  size_t resident_large_bytes_ = 0;
};

}  // namespace hunch::gc
