#pragma once

#include <mutex>
#include <optional>

#include "gc/control/ledger.h"
#include "gc/control/major_timer.h"
#include "gc/control/policy.h"
#include "gc/control/reclaimer.h"
#include "gc/phases/defragmenter.h"
#include "gc/phases/marker.h"
#include "gc/work/polite_mutex.h"

namespace hunch::gc {

// Decides what each pause does, and does it, and likewise the work between pauses. Its functions need the heap's mutex,
// and `collect` and `work_between_pauses` need the turn: see Housekeeper.
class Collector {
 public:
  struct Request {
    Collection collection = Collection::Minor;  // At the least.
    Cause cause = Cause::Program;
    std::optional<Clock::duration> time = std::nullopt;  // In place of the pause target.
  };

  // What the work between pauses needs next.
  struct Need {
    bool is_pause = false;  // Or else another step.
    Clock::time_point time = Clock::time_point::max();
  };

  Collector(Spaces& spaces, Policy& policy, Mutator& mutator, const HeapOptions& options);

  // The threads have been stopping since `started`, and their buffers are closed.
  CollectionRecord collect(const Request& request, Clock::time_point started, bool is_nursery_full,
                           uint64_t allocated_bytes);

  // Takes one step. It locks `heap_mutex` itself, and only for what allocation could disturb.
  Need work_between_pauses(const Effort& effort, PoliteMutex& heap_mutex);

  // After a pause, or when the tenured spaces have grown. Returns whether there is anything new to do between pauses.
  bool review_work();

  void note_young_large_object(size_t size_in_bytes) { young_large_bytes_ += size_in_bytes; }

  Workers& workers() { return workers_; }
  const Ledger& ledger() const { return ledger_; }
  Reclaimer& reclaimer() { return reclaimer_; }

  bool compacts_large_once = false;  // In the next major collection that has one pause.

 private:
  // A major collection in progress.
  struct Major {
    Major(Spaces& spaces, Workers& workers, Marker::Scope scope, Cause cause)
        : marker(spaces, workers, scope), cause(cause) {}

    Marker marker;
    Cause cause;
    bool found_idle = false;
    bool is_bounded = false;
    bool has_outlasted_pause = false;
    bool has_caught_up = false;  // So the next pause tries to end it.
    int passes = 0;              // Since the last try.
    int failures = 0;
  };

  void collect_whole();
  void collect_part();
  void collect_minor();
  void reclaim_in_pause();
  std::optional<Cause> cause_for_major();
  void start_major(Marker::Scope scope, Cause cause);
  void advance_major();
  bool pay_marking_debt(size_t debt);
  Effort effort_to_finish();
  bool try_to_end_trace(const Effort& effort);
  void end_major(size_t old_bytes, size_t large_bytes);
  bool is_fragmented() const;
  void step_reclaimer();
  void defragment_in_pause();
  Need mark_between_pauses(const Effort& effort);

  Clock::duration pause_target() const { return request_.time.value_or(policy_.pauses().target()); }
  Clock::time_point deadline_for(Clock::duration length) const;
  void verify(std::string_view when);
  void update_barrier();

  Spaces& spaces_;
  Policy& policy_;
  Mutator& mutator_;
  const bool stress_;
  Workers workers_;
  Reclaimer reclaimer_;
  MajorTimer timer_;
  Ledger ledger_;
  std::optional<Major> major_;
  std::optional<Defragmenter> defragmenter_;

  Request request_;  // These three are of the pause in progress.
  CollectionRecord record_{};
  bool is_nursery_full_ = false;

  // Of the last major collection, until its sweep shows whether to defragment.
  struct Aftermath {
    Cause cause;
    size_t wasted_bytes;
  };
  std::optional<Aftermath> aftermath_;
  size_t wasted_bytes_ = 0;
  std::vector<size_t> sparse_regions_;  // For the next pause to start on.

  size_t young_large_bytes_ = 0;  // Since the last collection.
};

}  // namespace hunch::gc
