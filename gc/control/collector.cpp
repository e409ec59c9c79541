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
#include "gc/phases/verify_heap.h"
#include "gc/tuning.h"
namespace hunch::gc {

Collector::Collector(Spaces& spaces, Policy& policy, Mutator& mutator, const HeapOptions& options)
    : spaces_(spaces),
      policy_(policy),
      mutator_(mutator),
      stress_(options.stress),
      workers_(policy.workers()),
      reclaimer_(spaces, policy),
      timer_(spaces, policy) {}

CollectionRecord Collector::collect(const Request& request, Clock::time_point started, bool is_nursery_full,
                                    uint64_t allocated_bytes) {
  request_ = request;
  is_nursery_full_ = is_nursery_full;
  record_ = {};
  record_.cause = request.cause;
  record_.started = started;
  record_.before = reclaimer_.measure_parts();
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

  record_.after = reclaimer_.measure_parts();
  record_.committed_bytes = spaces_.nursery.touched_bytes() + reclaimer_.resident_bytes();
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
  reclaimer_.note_promotion(promoted_bytes);

  const Clock::duration pause = Clock::now() - record_.started;
  if (fresh_bytes >= policy_.nursery_budget(aged_bytes) / 2) policy_.pauses().note_minor(fresh_bytes, outcome, pause);
  if (!is_nursery_full_) return;
  policy_.note_minor({static_cast<uint64_t>(std::max(record_.started - ledger_.last_resumed(), {}).count()),
                      static_cast<uint64_t>(pause.count()), aged_bytes, outcome.surviving_aged_bytes, large_bytes,
                      outcome.surviving_large_bytes, tenured_bytes});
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

// However long the rest of the pause took, some of it is left, so that the work goes on.
Clock::time_point Collector::deadline_for(Clock::duration length) const {
  return std::max(record_.started + length, Clock::now() + length / 4);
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

Collector::Need Collector::work_between_pauses(const Effort& effort, PoliteMutex& heap_mutex) {
  constexpr Need another_step{false, Clock::time_point::min()};
  heap_mutex.let_waiters_go();
  std::unique_lock lock(heap_mutex);
  if (reclaimer_.has_work()) {
    step_reclaimer();
    return another_step;
  }
  if (!sparse_regions_.empty()) return {true, Clock::time_point::min()};
  if (!major_ && !defragmenter_) {
    timer_.start(reclaimer_.resident_bytes());
    return {true, timer_.due_time()};
  }
  const Clock::time_point next_pause =
      ledger_.last_resumed() + policy_.pauses().target() * tuning::defragmenting_interval;
  lock.unlock();
  if (major_) return mark_between_pauses(effort);
  return defragmenter_->search(effort) ? Need{true, next_pause} : another_step;
}

bool Collector::review_work() {
  return major_ || defragmenter_ || reclaimer_.has_work() || !sparse_regions_.empty() ||
         timer_.start(reclaimer_.resident_bytes());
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
