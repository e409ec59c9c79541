// The collector is precise and generational.
//
// Threads bump-allocate in pieces of the nursery. When its budget is spent, a minor collection stops them and copies
// what the roots and the dirty cards reach: fresh objects to other nursery blocks, and objects that have survived once
// to the old space. Every pause has one.
//
// When the old and large spaces have grown enough, a major collection marks them, taking what is still young for roots.
// If pauses are bounded, it goes on between them, and so do the sweep and the defragmenting that follow. Each pause
// spends what is left of its target on whichever is under way, so all of it ends even with no processor to spare.
//
// One that the program asks for starts afresh, traces young objects too and ends in the same pause, so that it finds
// all that is dead. Policy holds the numbers.

#include "gc/control/collector.h"

#include <utility>

#include "gc/phases/collect_nursery.h"
#include "gc/phases/compactor.h"
#include "gc/phases/finish_trace.h"
#include "gc/phases/verify_heap.h"
#include "gc/tuning.h"
namespace hunch::gc {

Collector::Collector(Spaces& spaces, Policy& policy, Mutator& mutator, const HeapOptions& options)
    : spaces_(spaces),
      policy_(policy),
      mutator_(mutator),
      stress_(options.stress),
      workers_(policy.workers()),
      reclaimer_(spaces, policy) {}

CollectionRecord Collector::collect(const Request& request, Clock::time_point started, bool is_nursery_full,
                                    uint64_t allocated_bytes) {
  request_ = request;
  is_nursery_full_ = is_nursery_full;
  record_ = {};
  record_.cause = request.cause;
  record_.started = started;
  record_.before = measure_parts();
  workers_.take_times();
  spaces_.finalizables.gather(spaces_.nursery);
  verify("before a collection");

  if (request.collection >= Collection::Major) {
    collect_whole();
  } else {
    collect_part();
  }

  verify("after a collection");
  if (stress_)
    policy_.note_stress_collection(allocated_bytes, spaces_.tenured_bytes() + spaces_.nursery.surviving_bytes());
  policy_.pauses().note_size(spaces_.tenured_bytes());
  if (major_) major_->has_outlasted_pause = true;
  update_barrier();

  record_.after = measure_parts();
  record_.committed_bytes =
      spaces_.nursery.touched_bytes() + reclaimer_.resident_old_bytes() + reclaimer_.resident_large_bytes();
  record_.handles = spaces_.handles.count();
  record_.pending_finalizers = spaces_.finalizables.ready_count();
  record_.major_nearness = major_ ? 1 : policy_.major_nearness(spaces_.tenured_bytes());
  ledger_.close(record_, workers_.take_times());
  return record_;
}

// The nursery comes last, when no dead old object can keep a young one, and promotion can use what was freed.
void Collector::collect_whole() {
  if (major_) spaces_.old.abandon_marking();
  start_major(Marker::Scope::Whole, request_.collection == Collection::Exhaustive ? Cause::Shortage : request_.cause);
  try_to_end_trace({});
}

void Collector::collect_part() {
  if (major_) major_->marker.enter_pause();
  reclaim_in_pause();
  collect_minor();
  policy_.pauses().note_size(spaces_.tenured_bytes());

  if (const std::optional<Cause> cause = cause_for_major()) {
    start_major(Marker::Scope::Tenured, *cause);
    const bool is_asked_for = request_.time || request_.collection == Collection::Concurrent;
    major_->is_bounded = policy_.start_marking(spaces_.tenured_bytes()) || is_asked_for;
  }
  if (major_) return advance_major();
  policy_.pauses().note_marking(false);
  defragment_in_pause();
}

void Collector::collect_minor() {
  const Nursery& nursery = spaces_.nursery;
  const size_t fresh_bytes = nursery.fresh_bytes();
  const size_t aged_bytes = nursery.surviving_bytes() - nursery.pinned_bytes();
  const size_t tenured_bytes = spaces_.tenured_bytes();
  const size_t large_bytes = std::exchange(young_large_bytes_, 0);
  const bool is_asked_for = request_.cause == Cause::Program;
  const size_t capacity = is_asked_for ? policy_.usual_nursery_size() / 2 : policy_.survivor_capacity();
  const bool is_marking = major_ && major_->marker.scope() == Marker::Scope::Tenured;
  const NurseryPlan plan{.survivor_capacity = request_.collection == Collection::Exhaustive ? 0 : capacity,
                         .spares_aged = request_.collection == Collection::Fresh &&
                                        nursery.aged_block_bytes() <= tuning::most_aged_to_spare,
                         .marker = is_marking ? &major_->marker : nullptr,
                         .reports_promotions = defragmenter_.has_value(),
                         .pins_to_settle = is_marking || request_.collection == Collection::Exhaustive ? SIZE_MAX
                                           : stress_ && !is_asked_for ? policy_.draw(20)
                                                                      : tuning::pins_to_settle,
                         .least_to_share = stress_ ? 0 : tuning::least_to_share};
  const NurseryOutcome outcome = collect_nursery(spaces_, mutator_, workers_, plan);

  const size_t promoted_bytes = spaces_.tenured_bytes() - tenured_bytes;
  ledger_.add_promoted(promoted_bytes);
  record_.generation = is_asked_for ? request_.collection != Collection::Fresh : outcome.surviving_aged_bytes != 0;
  record_.promoted_bytes = outcome.surviving_bytes + nursery.pinned_bytes();
  record_.pinned_objects = outcome.pinned_objects;
  if (request_.collection >= Collection::Major) return;
  choose_memory_to_warm(promoted_bytes);

  const Clock::duration pause = Clock::now() - record_.started;
  if (fresh_bytes >= policy_.nursery_budget(aged_bytes) / 2) policy_.pauses().note_minor(fresh_bytes, outcome, pause);
  if (!is_nursery_full_) return;
  policy_.note_minor({static_cast<uint64_t>(std::max(record_.started - ledger_.last_resumed(), {}).count()),
                      static_cast<uint64_t>(pause.count()), aged_bytes, outcome.surviving_aged_bytes, large_bytes,
                      outcome.surviving_large_bytes, tenured_bytes});
}

// The first touch of a huge page can take as long as a whole pause should.
void Collector::choose_memory_to_warm(size_t promoted_bytes) {
  if (!policy_.pauses().are_bounded() || promoted_bytes < tuning::old_growth_step || reclaimer_.has_work()) return;
  const Range next = spaces_.old.reserve_next(2 * promoted_bytes);
  const Address start = warmed_.contains(next.start) ? warmed_.end : next.start;
  if (start >= next.end || !spaces_.commit_ahead(next.size(), 0)) return;
  to_warm_ = {start, next.end};
  warmed_ = next;
}

void Collector::reclaim_in_pause() {
  const Clock::time_point deadline = Clock::now() + pause_target() / 8;
  while (reclaimer_.has_work() && (stress_ ? policy_.draw(3) != 0 : Clock::now() < deadline)) step_reclaimer();
}

void Collector::step_reclaimer() {
  reclaimer_.step();
  if (!aftermath_ || reclaimer_.is_sweeping()) return;
  sparse_regions_ =
      policy_.sparse_regions(spaces_.old.live_bytes_by_region(), aftermath_->cause, aftermath_->wasted_bytes);
  aftermath_.reset();
}

// Nothing if none is to start.
std::optional<Cause> Collector::cause_for_major() {
  if (major_) return std::nullopt;
  if (request_.collection == Collection::Concurrent) return Cause::Program;
  if (request_.cause == Cause::Program) return std::nullopt;
  if (is_timed_major_due()) return Cause::Schedule;
  if (policy_.wants_major(spaces_.tenured_bytes())) return Cause::Budget;
  if (stress_ && policy_.draw(defragmenter_ ? 20 : 5) == 0) return Cause::Budget;
  return std::nullopt;
}

// A heap that grows apace will have one soon enough, so its timer starts again.
bool Collector::is_timed_major_due() {
  if (!next_timed_major_ || record_.started < *next_timed_major_ || defragmenter_) return false;
  if (policy_.major_nearness(spaces_.tenured_bytes()) < nearness_at_timer_ + tuning::growth_to_skip_timed) return true;
  next_timed_major_.reset();
  return false;
}

void Collector::start_major(Marker::Scope scope, Cause cause) {
  defragmenter_.reset();
  aftermath_.reset();
  sparse_regions_.clear();
  reclaimer_.finish_sweeping();
  major_.emplace(spaces_, workers_, scope, cause);
  record_.started_major = true;
}

// However long the rest of the pause took, some of it is left, so that the work goes on.
Clock::time_point Collector::deadline_for(Clock::duration length) const {
  return std::max(record_.started + length, Clock::now() + length / 4);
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
  reclaimer_.start(major_->cause, old_bytes, large_bytes);
  if (!major_->is_bounded) {
    reclaimer_.finish();
  } else if (!record_.compacted) {
    aftermath_ = {major_->cause, wasted_bytes_};
  }
  major_.reset();
  next_timed_major_.reset();
  to_warm_ = warmed_ = {};
}

void Collector::defragment_in_pause() {
  if (stress_ && !defragmenter_ && !reclaimer_.is_sweeping() && policy_.draw(10) == 0 &&
      spaces_.old.used_range().size() != 0 && spaces_.commit_ahead(OldSpace::region_size, 0)) {
    sparse_regions_ = {policy_.draw(spaces_.old.used_range().size()) / OldSpace::region_size};
    spaces_.old.round_up_to_region();
  }
  if (!sparse_regions_.empty()) return void(defragmenter_.emplace(spaces_, std::exchange(sparse_regions_, {})));
  if (!defragmenter_) return;

  defragmenter_->enter_pause();
  const Clock::time_point deadline = stress_ ? Clock::time_point::max() : deadline_for(pause_target());
  if (!defragmenter_->has_read_heap())
    return void(
        defragmenter_->search({stress_ ? policy_.draw(4 * spaces_.old.used_range().size()) : SIZE_MAX, deadline}));
  const std::chrono::duration<double, std::milli> left = deadline - Clock::now();
  const auto bytes = stress_ ? policy_.draw(megabyte)
                             : static_cast<size_t>(std::max(left.count(), 0.0) * tuning::defragmented_in_millisecond);
  ledger_.add_defragmented(defragmenter_->evacuate(mutator_, {bytes, deadline}));
  reclaimer_.add_vacated(defragmenter_->take_vacated());
  if (defragmenter_->is_done()) defragmenter_.reset();
}

Collector::Need Collector::work_between_pauses(const Effort& effort, std::mutex& heap_mutex) {
  constexpr Need another_step{false, Clock::time_point::min()};
  std::unique_lock lock(heap_mutex);
  if (reclaimer_.has_work()) {
    step_reclaimer();
    return another_step;
  }
  if (!sparse_regions_.empty()) return {true, Clock::time_point::min()};
  if (!major_ && !defragmenter_) {
    set_timer();
    return {true, next_timed_major_.value_or(Clock::time_point::max())};
  }
  const Clock::time_point next_pause =
      ledger_.last_resumed() + policy_.pauses().target() * tuning::defragmenting_interval;
  lock.unlock();
  if (major_) return mark_between_pauses(effort);
  return defragmenter_->search(effort) ? Need{true, next_pause} : another_step;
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

bool Collector::review_work() {
  return major_ || defragmenter_ || reclaimer_.has_work() || to_warm_.size() != 0 || !sparse_regions_.empty() ||
         set_timer();
}

// Returns whether it was not set before, and is now.
bool Collector::set_timer() {
  if (policy_.defers_majors) next_timed_major_.reset();
  if (next_timed_major_ || policy_.defers_majors) return false;
  const auto wait = policy_.time_to_next_major(reclaimer_.resident_old_bytes() + reclaimer_.resident_large_bytes());
  if (wait) next_timed_major_ = Clock::now() + *wait;
  nearness_at_timer_ = policy_.major_nearness(spaces_.tenured_bytes());
  return wait.has_value();
}

PartSizes Collector::measure_parts() const {
  const Nursery& nursery = spaces_.nursery;
  const OldSpace& old = spaces_.old;
  const LargeSpace& large = spaces_.large;
  const auto free_in = [](Range range, size_t resident_bytes, size_t used_bytes) {
    return std::max(std::min(range.size(), resident_bytes), used_bytes) - used_bytes;
  };
  // Large and pinned objects lie among each other, so they share the gaps in proportion.
  const size_t large_gaps = free_in(large.used_range(), reclaimer_.resident_large_bytes(), large.used_bytes());
  const size_t pinned_gaps =
      large_gaps / card_size * (large.pinned_bytes() / card_size) / (large.used_bytes() / card_size + 1) * card_size;
  return {{{nursery.fresh_bytes() + nursery.pinned_bytes(), 0},
           {nursery.surviving_bytes() - nursery.pinned_bytes(), 0},
           {old.used_bytes() + nursery.settled_bytes(),
            free_in(old.used_range(), reclaimer_.resident_old_bytes(), old.used_bytes())},
           {large.used_bytes() - large.pinned_bytes(), large_gaps - pinned_gaps},
           {large.pinned_bytes(), pinned_gaps}}};
}

void Collector::verify(std::string_view when) {
  if (!stress_) return;
  verify_heap(spaces_, mutator_, {major_ ? &major_->marker : nullptr, defragmenter_ ? &*defragmenter_ : nullptr}, when);
}

void Collector::update_barrier() {
  const bool watches = major_ || defragmenter_;
  if (watches == spaces_.barrier.is_watching()) return;
  spaces_.barrier.set_watching(watches);
  mutator_.barrier_changed(spaces_.barrier);
}

}  // namespace hunch::gc
