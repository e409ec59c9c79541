#pragma once

#include <atomic>
#include <optional>

#include "gc/background_thread.h"
#include "gc/marker.h"
#include "gc/policy.h"

namespace hunch::gc {

enum class Cause : uint8_t {
  Program,
  Budget,    // The nursery is full, or the tenured spaces have grown.
  Schedule,  // The background thread has drained the marker, or its time has come.
  Shortage,  // An allocation does not fit under the limit.
};

// Decides what each pause does, and does it. The heap's mutex guards it, but for `count` and `stop_background_work`.
class Collector {
 public:
  struct Request {
    Collection collection;  // At the least.
    Cause cause;
    bool is_nursery_full;
    uint64_t allocated_bytes;  // Over the heap's life.
  };

  Collector(Spaces& spaces, Policy& policy, Mutator& mutator, bool stress);

  // The one that the program's threads use.
  const Barrier& barrier() const { return barrier_; }

  // The threads are stopped and their buffers closed. Returns whether a major collection ended.
  bool collect(const Request& request);

  bool is_due() const { return background_.is_done(); }

  // Whether so many more bytes of large objects fit under the limit.
  bool has_room_for(size_t size_in_bytes) const;

  void note_young_large_object(size_t size_in_bytes) { young_large_bytes_ += size_in_bytes; }

  // Call when the tenured spaces have grown outside a pause.
  void watch_size();

  void stop_background_work() { background_.stop(); }

  uint64_t count(bool only_major) const { return only_major ? major_collections_ : collections_; }

  // The counts and times.
  Statistics totals() const;

 private:
  using Clock = BackgroundThread::Clock;

  // A major collection in progress.
  struct Major {
    Major(Spaces& spaces, Cause cause) : marker(spaces), cause(cause) {}

    Marker marker;
    Cause cause;
    bool is_concurrent = false;
    bool has_outlasted_pause = false;
  };

  void collect_minor(const Request& request, Clock::time_point started);
  std::optional<Cause> cause_for_major(Cause cause_of_pause, Clock::time_point now);
  bool advance_major(bool must_compact, bool had_caught_up);
  void release_spare_memory(Cause cause);
  void set_up_for_running();
  size_t resident_bytes(size_t more_large_bytes) const;

  Spaces& spaces_;
  Policy& policy_;
  Mutator& mutator_;
  const bool stress_;
  Barrier barrier_;
  std::optional<Major> major_;
  BackgroundThread background_;  // After `major_`, which it may be using.
  std::optional<Clock::time_point> next_timed_major_;

  size_t young_large_bytes_ = 0;   // Since the last collection.
  size_t recent_old_peak_ = 0;     // Earlier peaks count for less.
  size_t resident_old_bytes_ = 0;  // These two are as the last major collection left them.
  size_t resident_large_bytes_ = 0;

  Statistics totals_{};
  std::atomic<uint64_t> collections_ = 0;
  std::atomic<uint64_t> major_collections_ = 0;
  const Clock::time_point created_ = Clock::now();
  Clock::time_point last_resumed_ = created_;
};

}  // namespace hunch::gc
