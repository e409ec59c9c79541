// The collector is precise and generational.
//
// Threads bump-allocate in pieces of the nursery. When its budget is spent, a minor collection stops them and copies
// what the roots and the dirty cards reach: fresh objects to other nursery blocks, and objects that have survived once
// to the old space. Every pause starts with one.
//
// When the old and large spaces have grown enough, a major collection marks them, taking what is still young for roots,
// and sweeps or compacts. In a large heap the marking goes on between pauses, on the background thread, and a pause
// that finds it caught up tries to finish. One that the program asks for starts afresh, empties the nursery and ends in
// the same pause, so that it finds all that is dead. Policy holds the numbers.

#include "gc/collector.h"

#include <utility>

#include "gc/collect_nursery.h"
#include "gc/collect_tenured.h"
#include "gc/verify_heap.h"

namespace hunch::gc {
namespace {

uint64_t in_nanoseconds(std::chrono::nanoseconds time) { return time.count(); }

}  // namespace

Collector::Collector(Spaces& spaces, Policy& policy, Mutator& mutator, bool stress)
    : spaces_(spaces),
      policy_(policy),
      mutator_(mutator),
      stress_(stress),
      barrier_(spaces.barrier),
      background_(mutator) {}

bool Collector::collect(const Request& request) {
  const Clock::time_point started = Clock::now();
  if (major_) background_.dismiss();
  if (stress_) verify_heap(spaces_, mutator_, "before a collection");

  const bool is_asked_for = request.collection != Collection::Minor;
  if (is_asked_for) major_.reset();
  const bool had_caught_up = !major_ || major_->marker.is_drained();
  if (major_) major_->marker.enter_pause();
  collect_minor(request, started);

  if (const std::optional<Cause> cause = is_asked_for ? request.cause : cause_for_major(request.cause, started)) {
    background_.dismiss();
    major_.emplace(spaces_, *cause);
    major_->is_concurrent = !is_asked_for && policy_.start_marking(spaces_.tenured_bytes());
  }
  const bool must_compact =
      request.collection == Collection::Compacting || (!is_asked_for && policy_.draws_compaction());
  const bool major_ended = major_ && advance_major(must_compact, had_caught_up);

  if (stress_) {
    verify_heap(spaces_, mutator_, "after a collection");
    policy_.note_stress_collection(request.allocated_bytes,
                                   spaces_.tenured_bytes() + spaces_.nursery.surviving_bytes());
  }
  set_up_for_running();

  last_resumed_ = Clock::now();
  ++collections_;
  totals_.last_pause_nanoseconds = in_nanoseconds(last_resumed_ - started);
  totals_.longest_pause_nanoseconds = std::max(totals_.longest_pause_nanoseconds, totals_.last_pause_nanoseconds);
  totals_.pause_nanoseconds += totals_.last_pause_nanoseconds;
  return major_ended;
}

void Collector::collect_minor(const Request& request, Clock::time_point started) {
  const bool promotes_all = request.collection != Collection::Minor;
  const size_t aged_bytes = spaces_.nursery.surviving_bytes();
  const size_t tenured_bytes = spaces_.tenured_bytes();
  const size_t large_bytes = std::exchange(young_large_bytes_, 0);
  const NurseryOutcome outcome = collect_nursery(
      spaces_, mutator_,
      {promotes_all ? 0 : policy_.survivor_capacity(), promotes_all, major_ ? &major_->marker : nullptr});
  const size_t promoted_bytes = spaces_.tenured_bytes() - tenured_bytes;
  totals_.promoted_bytes += promoted_bytes;
  if (!request.is_nursery_full) return;
  policy_.note_minor({in_nanoseconds(started - last_resumed_), in_nanoseconds(Clock::now() - started), aged_bytes,
                      outcome.surviving_aged_bytes, large_bytes, outcome.surviving_large_bytes, promoted_bytes,
                      tenured_bytes});
}

// Nothing if none is to start.
std::optional<Cause> Collector::cause_for_major(Cause cause_of_pause, Clock::time_point now) {
  if (major_ || cause_of_pause == Cause::Program) return std::nullopt;
  if (next_timed_major_ && now >= *next_timed_major_) return Cause::Schedule;
  if (policy_.wants_major(spaces_.tenured_bytes()) || policy_.draws_major()) return Cause::Budget;
  return std::nullopt;
}

// Returns whether it ended.
bool Collector::advance_major(bool must_compact, bool had_caught_up) {
  Marker& marker = major_->marker;
  const size_t tenured_bytes = spaces_.tenured_bytes();
  const size_t large_bytes = spaces_.large.used_bytes();
  const size_t old_bytes = spaces_.old.used_bytes();

  size_t effort = Marker::unlimited;
  Compaction compaction = Compaction::IfFragmented;
  if (major_->is_concurrent) {
    const size_t debt = policy_.marking_debt(tenured_bytes, marker.traced_bytes());
    if (!marker.drain(debt) && !had_caught_up) return false;
    effort = policy_.finishing_effort();
    compaction = Compaction::IfBadlyFragmented;
  }
  const TenuredOutcome outcome =
      collect_tenured(spaces_, mutator_, marker, effort, must_compact ? Compaction::Always : compaction);
  if (outcome == TenuredOutcome::Unfinished) return false;

  ++major_collections_;
  totals_.concurrent_collections += major_->has_outlasted_pause;
  totals_.compactions += outcome == TenuredOutcome::Compacted;
  const size_t left = spaces_.tenured_bytes();
  policy_.note_major({.tenured_bytes = left,
                      .unproven_bytes = std::min(marker.adopted_bytes(), left),
                      .freed_bytes = tenured_bytes - std::min(left, tenured_bytes),
                      .freed_large_bytes = large_bytes - spaces_.large.used_bytes(),
                      .was_timed = major_->cause == Cause::Schedule});
  recent_old_peak_ = std::max(old_bytes, recent_old_peak_ / 8 * 7);
  release_spare_memory(major_->cause);
  major_.reset();
  next_timed_major_.reset();
  return true;
}

// Free memory stays resident if the next cycle is likely to want it, since using it again is far cheaper than faulting
// it in. A program that asks for a collection, or has gone long without one, has often finished with much, so its past
// is no guide.
void Collector::release_spare_memory(Cause cause) {
  spaces_.nursery.release_beyond(policy_.nursery_size() * 2);
  if (cause != Cause::Budget) recent_old_peak_ = 0;
  const size_t expected = spaces_.old.used_bytes() + policy_.allowed_growth() + policy_.nursery_size();
  const size_t lately = 2 * spaces_.large.recent_demand();
  const size_t room = policy_.limit() - std::min(policy_.limit(), spaces_.tenured_bytes());
  const size_t most = cause == Cause::Shortage ? 0 : room / 2;
  resident_old_bytes_ =
      spaces_.old.release_beyond(std::min(std::max(expected, recent_old_peak_) - spaces_.old.used_bytes(), most));
  resident_large_bytes_ = spaces_.large.release_beyond(
      std::min({lately, cause == Cause::Budget ? lately : policy_.allowed_growth(), most}));
  // What could not be given back now never will be, and must not bring on one compaction after another.
  if (cause == Cause::Shortage) resident_old_bytes_ = resident_large_bytes_ = 0;
  if (cause != Cause::Budget) spaces_.decommit_spare();
}

size_t Collector::resident_bytes(size_t more_large_bytes) const {
  return std::max(spaces_.old.used_bytes(), resident_old_bytes_) +
         std::max(spaces_.large.used_bytes() + more_large_bytes, resident_large_bytes_);
}

bool Collector::has_room_for(size_t size_in_bytes) const {
  const size_t tables = spaces_.old.used_range().size() / 20;
  const size_t nursery = std::max(policy_.nursery_size(), spaces_.nursery.surviving_bytes());  // Pins add to that.
  return resident_bytes(size_in_bytes) + std::min(tables, policy_.limit() / 20) + nursery <= policy_.limit();
}

// A stressed run must be repeatable, so its pauses do all the marking.
void Collector::set_up_for_running() {
  const Range watched = major_ ? Range{1, ~Address{0}} : spaces_.nursery.range();
  if (barrier_.watched_start != watched.start) {
    barrier_.watched_start = watched.start;
    barrier_.watched_size = watched.size();
    mutator_.barrier_changed(barrier_);
  }
  if (major_) {
    major_->has_outlasted_pause = true;
    if (!stress_) background_.drain(major_->marker);
  }
  watch_size();
}

void Collector::watch_size() {
  if (major_ || next_timed_major_) return;
  if (const auto wait = policy_.time_to_next_major(resident_bytes(0))) {
    next_timed_major_ = Clock::now() + *wait;
    background_.wait_until(*next_timed_major_);
  }
}

Statistics Collector::totals() const {
  Statistics totals = totals_;
  totals.collections = collections_;
  totals.major_collections = major_collections_;
  totals.age_nanoseconds = in_nanoseconds(Clock::now() - created_);
  return totals;
}

}  // namespace hunch::gc
