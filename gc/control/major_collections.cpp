// The part of the Collector that takes a major collection from its start to the end of its trace.

#include <utility>

#include "gc/control/collector.h"
#include "gc/phases/compactor.h"
#include "gc/phases/finish_trace.h"
#include "gc/tuning.h"

namespace hunch::gc {

// Nothing if none is to start.
std::optional<Cause> Collector::cause_for_major() {
  if (major_) return std::nullopt;
  if (request_.collection == Collection::Concurrent) return Cause::Program;
  if (request_.cause == Cause::Program) return std::nullopt;
  if (!defragmenter_ && timer_.is_due(record_.started)) return Cause::Schedule;
  if (policy_.wants_major(spaces_.tenured_bytes())) return Cause::Budget;
  if (stress_ && policy_.draw(defragmenter_ ? 20 : 5) == 0) return Cause::Budget;
  return std::nullopt;
}

void Collector::start_major(Marker::Scope scope, Cause cause) {
  defragmenter_.reset();
  aftermath_.reset();
  sparse_regions_.clear();
  reclaimer_.finish_sweeping();
  major_.emplace(spaces_, workers_, scope, cause);
  major_->found_idle = cause == Cause::Schedule && request_.cause == Cause::Schedule &&
                       record_.started - ledger_.last_resumed() >= tuning::least_wait / 2;
  record_.started_major = true;
}

void Collector::advance_major() {
  Marker& marker = major_->marker;
  if (!major_->is_bounded) return void(try_to_end_trace({}));
  marker.enter_pause();
  const size_t debt = policy_.marking_debt(spaces_.tenured_bytes(), marker.traced_bytes());
  if (!major_->has_outlasted_pause) {
    const bool may_end = !stress_ && request_.collection != Collection::Concurrent;
    if (!may_end) marker.start_pass();  // Which it has no effort for.
    try_to_end_trace({may_end ? tuning::first_marking_effort : 0, deadline_for(pause_target())});
  } else if (debt == SIZE_MAX || major_->has_caught_up || pay_marking_debt(debt)) {
    marker.start_pass();
    if (try_to_end_trace(debt == SIZE_MAX ? Effort{} : effort_to_finish())) return;
    ++major_->failures;
    major_->has_caught_up = false;
    major_->passes = 0;
  }
}

// Returns whether the marker has caught up, with time left to try to end the trace.
bool Collector::pay_marking_debt(size_t debt) {
  const Effort effort{debt, stress_ ? Clock::time_point::max() : deadline_for(pause_target())};
  major_->has_caught_up = major_->marker.drain(effort);
  policy_.pauses().note_marking(!major_->has_caught_up && Clock::now() >= effort.deadline);
  return major_->has_caught_up && (stress_ || Clock::now() < record_.started + pause_target() / 2);
}

Effort Collector::effort_to_finish() {
  if (stress_) return {.bytes = policy_.draw(2) == 0 ? policy_.draw(4096) : SIZE_MAX};
  return {.deadline =
              deadline_for(pause_target() * (1 << std::min(major_->failures / tuning::failures_to_double, 16)))};
}

// Returns whether it ended, and with it the major collection.
bool Collector::try_to_end_trace(const Effort& effort) {
  Marker& marker = major_->marker;
  const std::optional<size_t> pinned_objects = finish_trace(spaces_, mutator_, marker, effort);
  if (!pinned_objects) return false;

  const size_t old_bytes = spaces_.old.used_bytes();
  const size_t large_bytes = spaces_.large.used_bytes();
  wasted_bytes_ = spaces_.old.wasted_bytes();
  marker.finish();
  const size_t live_bytes = spaces_.tenured_bytes();
  const bool is_drawn = stress_ && request_.collection < Collection::Major && policy_.draw(2) == 0;
  const bool is_thorough = request_.collection == Collection::Exhaustive && request_.cause == Cause::Program;
  const bool moves_large = (!major_->is_bounded && std::exchange(compacts_large_once, false)) || is_thorough ||
                           (is_drawn && policy_.draw(4) == 0);
  record_.compacted = request_.collection >= Collection::Compacting || is_drawn || moves_large ||
                      (!major_->is_bounded && is_fragmented());
  if (record_.compacted)
    Compactor(spaces_, workers_, marker).run(mutator_, moves_large ? LargeObjects::Move : LargeObjects::Stay);
  if (marker.scope() == Marker::Scope::Whole) {
    spaces_.sweep_all();
    collect_minor();
  }

  record_.generation = 2;
  record_.was_concurrent = major_->has_outlasted_pause;
  record_.pinned_objects = *pinned_objects;
  record_.promoted_bytes += live_bytes;
  end_major(old_bytes, large_bytes);
  return true;
}

// Whether promotion made poor use of what the last sweep left, or this one would leave more than it needs.
bool Collector::is_fragmented() const {
  const OldSpace& old = spaces_.old;
  return wasted_bytes_ > old.used_bytes() / 5 + tuning::tolerated_waste ||
         old.occupied_bytes() > old.used_bytes() * 2 + tuning::tolerated_waste ||
         old.used_range().size() > old.used_bytes() * 4 + tuning::tolerated_holes;
}

// The sizes are from before it.
void Collector::end_major(size_t old_bytes, size_t large_bytes) {
  const size_t left = spaces_.tenured_bytes();
  policy_.note_major({.tenured_bytes = left,
                      .unproven_bytes = std::min(major_->marker.adopted_bytes(), left),
                      .freed_bytes = old_bytes + large_bytes - std::min(left, old_bytes + large_bytes),
                      .freed_large_bytes = large_bytes - std::min(spaces_.large.used_bytes(), large_bytes),
                      .was_timed = major_->cause == Cause::Schedule});
  reclaimer_.start(major_->cause, old_bytes, large_bytes, major_->found_idle);
  if (!major_->is_bounded) {
    reclaimer_.finish();
  } else if (!record_.compacted) {
    aftermath_ = {major_->cause, wasted_bytes_};
  }
  major_.reset();
  timer_.reset();
}

Collector::Need Collector::mark_between_pauses(const Effort& effort) {
  Marker& marker = major_->marker;
  if (!major_->has_caught_up && marker.drain(effort)) {
    const bool found_many = major_->passes == 0 || marker.changed_cards_in_pass() > tuning::few_changed_cards;
    major_->has_caught_up = !found_many || major_->passes++ == tuning::passes_to_catch_up;
    if (!major_->has_caught_up) marker.start_pass();
  }
  return {major_->has_caught_up, Clock::time_point::min()};
}

}  // namespace hunch::gc
