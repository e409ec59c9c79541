#include "gc/control/housekeeper.h"

#include "gc/tuning.h"

namespace hunch::gc {

Housekeeper::Claim::~Claim() {
  if (--keeper_.waiting_pauses_ == 0 && keeper_.wants_waking_.exchange(false)) keeper_.thread_.wake();
}

Housekeeper::Housekeeper(Spaces& spaces, Collector& collector, Mutator& mutator, PoliteMutex& heap_mutex,
                         bool is_absent)
    : spaces_(spaces),
      collector_(collector),
      mutator_(mutator),
      heap_mutex_(heap_mutex),
      pages_(spaces.old.range(), spaces.large.range()),
      thread_([this] { return step(); }) {
  if (is_absent) thread_.stop();
}

void Housekeeper::review_work() {
  Reclaimer& reclaimer = collector_.reclaimer();
  const bool has_pages =
      pages_.give({reclaimer.take_memory_to_warm(), spaces_.large.used_range().end, reclaimer.longest_fault()});
  if (!collector_.review_work() && !has_pages) return;
  wants_waking_ = true;
  if (waiting_pauses_ == 0 && wants_waking_.exchange(false)) thread_.wake();
}

Clock::time_point Housekeeper::step() {
  if (waiting_pauses_ != 0) {
    wants_waking_ = true;
    return waiting_pauses_ != 0 ? BackgroundThread::when_woken : BackgroundThread::at_once;
  }
  const Clock::time_point for_pages = pages_.step();
  return std::min(for_pages, step_collector());
}

Clock::time_point Housekeeper::step_collector() {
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

Collector::Need Housekeeper::lend_time(Clock::time_point deadline) {
  const std::unique_lock turn = Claim(*this).take_turn();
  const Effort effort{.deadline = deadline, .workers = 1, .waiting_pauses = &waiting_pauses_};
  return work(effort);
}

}  // namespace hunch::gc
