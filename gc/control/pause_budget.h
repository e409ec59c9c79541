#pragma once

#include <chrono>

#include "gc/heap.h"
#include "gc/phases/collect_nursery.h"

namespace hunch::gc {

// How long a pause may take, and how small the nursery must be for that. Not thread-safe.
//
// A small heap has no target unless the program sets one: its pauses are short enough for most uses, and the programs
// that have one, such as compilers and tools, would pay for shorter ones.
class PauseBudget {
 public:
  using Duration = std::chrono::nanoseconds;

  PauseBudget(const HeapOptions& options, unsigned workers)
      : workers_(workers), is_server_(options.is_server), is_concurrent_(options.is_concurrent) {}

  bool is_concurrent() const { return is_concurrent_; }
  void set_concurrent(bool is_concurrent) { is_concurrent_ = is_concurrent; }
  void set_target(Duration target) { asked_target_ = target; }
  void set_low_latency(bool is_low_latency) { is_low_latency_ = is_low_latency; }

  bool is_asked_for() const { return is_low_latency_ || asked_target_ != Duration::zero(); }
  bool are_bounded() const { return is_concurrent_ && (is_heap_large_ || is_asked_for()); }
  Duration target() const;

  size_t bound_nursery(size_t size_in_bytes) const;

  // Of a minor collection after so much allocation.
  Duration expected_pause(size_t fresh_bytes) const;

  void note_size(size_t tenured_bytes);
  void note_minor(size_t fresh_bytes, const NurseryOutcome& outcome, Duration pause);
  void note_marking(bool fell_behind);

 private:
  const unsigned workers_;
  const bool is_server_;
  bool is_concurrent_;
  bool is_low_latency_ = false;
  bool is_heap_large_ = false;
  Duration asked_target_{};
  double fixed_nanoseconds_ = 0;     // Of a minor collection, whatever the nursery's size.
  double nanoseconds_for_byte_ = 0;  // Of the nursery.
  int throttling_ = 0;
};

}  // namespace hunch::gc
