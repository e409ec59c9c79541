#include "gc/control/housekeeper.h"

#include <utility>

#include "base/os_memory.h"
#include "gc/tuning.h"

namespace hunch::gc {

Housekeeper::Claim::~Claim() {
  if (--keeper_.waiting_pauses_ == 0 && keeper_.wants_waking_.exchange(false)) keeper_.thread_.wake();
}

Housekeeper::Housekeeper(Spaces& spaces, Collector& collector, Mutator& mutator, std::mutex& heap_mutex, bool is_absent)
    : spaces_(spaces),
      collector_(collector),
      mutator_(mutator),
      heap_mutex_(heap_mutex),
      large_top_(spaces.large.range().start + os::huge_page_size),  // A program that allocates little needs no thread.
      dense_regions_(spaces.large.range().start),
      seen_large_top_(large_top_),
      thread_([this] { return step(); }) {
  if (is_absent) thread_.stop();
}

void Housekeeper::review_work() {
  bool has_work = collector_.review_work();
  {
    const std::lock_guard lock(pages_mutex_);
    if (const Range range = collector_.reclaimer().take_memory_to_warm(); range.size() != 0) to_warm_ = range;
    const Address large_top = spaces_.large.used_range().end & -os::huge_page_size;
    has_work |= large_top > large_top_;
    large_top_ = std::max(large_top_, large_top);
  }
  if (!has_work) return;
  wants_waking_ = true;
  if (waiting_pauses_ == 0 && wants_waking_.exchange(false)) thread_.wake();
}

Clock::time_point Housekeeper::step() {
  const Clock::time_point next_look = tend_pages();
  return std::min(next_look, step_collector());
}

Clock::time_point Housekeeper::step_collector() {
  if (waiting_pauses_ != 0) {
    wants_waking_ = true;
    return waiting_pauses_ != 0 ? BackgroundThread::when_woken : BackgroundThread::at_once;
  }
  std::unique_lock turn(turn_);
  const unsigned workers = std::max(collector_.workers().count() / tuning::workers_for_background_one, 1U);
  const Effort effort{
      .deadline = Clock::now() + (workers > 1 ? tuning::shared_background_step : tuning::background_step),
      .workers = workers,
      .waiting_pauses = &waiting_pauses_};
  const Collector::Need need = work(effort);
  if (!need.is_pause || need.time > Clock::now()) return need.time;

  // The next pause may have other things to do, and this must then look again.
  wants_waking_ = true;
  const bool was_due = is_pause_due_.exchange(true);
  turn.unlock();
  if (!was_due) mutator_.collection_became_due();
  return BackgroundThread::when_woken;
}

Collector::Need Housekeeper::work(const Effort& effort) {
  Collector::Need need;
  do {
    need = collector_.work_between_pauses(effort, heap_mutex_);
  } while (!need.is_pause && !effort.is_spent(0));
  return need;
}

// These calls can take a millisecond, so no pause waits for them.
Clock::time_point Housekeeper::tend_pages() {
  std::unique_lock lock(pages_mutex_);
  const Range to_warm = std::exchange(to_warm_, {});
  const Address large_top = large_top_;
  lock.unlock();
  if (to_warm.size() != 0) fault_in(to_warm);

  const Clock::time_point now = Clock::now();
  if (std::exchange(seen_large_top_, large_top) != large_top) {
    look_wait_ = tuning::first_look_wait;
    next_look_ = std::min(next_look_, now + look_wait_);
  }
  if (now < next_look_) return next_look_;
  const DenseRegions::Finding finding = dense_regions_.look(large_top);
  if (finding == DenseRegions::Finding::Dense) look_wait_ = tuning::first_look_wait;
  if (finding != DenseRegions::Finding::NoneInWholePass) return BackgroundThread::at_once;
  next_look_ = look_wait_ < tuning::longest_look_wait ? now + look_wait_ : BackgroundThread::when_woken;
  look_wait_ *= 2;
  return next_look_;
}

Collector::Need Housekeeper::lend_time(Clock::time_point deadline) {
  const std::unique_lock turn = Claim(*this).take_turn();
  const Effort effort{.deadline = deadline, .workers = 1, .waiting_pauses = &waiting_pauses_};
  return work(effort);
}

}  // namespace hunch::gc
