// The half of Heap::State that stops the threads.

#include <utility>

#include "base/memory_reserve.h"
#include "gc/control/heap_state.h"

namespace hunch::gc {

Heap::State::State(Mutator& mutator, const HeapOptions& options)
    : mutator(mutator),
      policy(options),
      spaces(policy.highest_limit(), policy.workers(), options.stress),
      collector(spaces, policy, mutator, options),
      housekeeper(spaces, collector, mutator, mutex, options.stress && policy.workers() == 1),
      stress_(options.stress) {}

void Heap::State::collect(const Collector::Request& request) {
  pause(request, std::nullopt, [] {});
}

void Heap::State::collect_and_inspect(FunctionRef<void()> inspect) {
  pause({Collection::Major, Cause::Program}, std::nullopt, inspect);
}

void Heap::State::collect_unless_another_does(std::unique_lock<PoliteMutex>& lock, const Collector::Request& request) {
  const uint64_t seen = renewals;
  lock.unlock();
  pause(request, seen, [] {});
  lock.lock();
}

void Heap::State::pause(const Collector::Request& request, std::optional<uint64_t> unless_after,
                        FunctionRef<void()> inspect) {
  const MemoryReserveScope cannot_fail;
  std::optional<CollectionRecord> record;
  bool found_finalizers = false;
  {
    const Housekeeper::Claim claim(housekeeper);
    const Clock::time_point asked = Clock::now();
    mutator.stop_threads();
    {
      const auto turn = claim.take_turn();
      std::unique_lock lock(mutex);
      const size_t waiting = spaces.finalizables.ready_count();
      // Part of the wait may have been for another thread's pause.
      if (!unless_after || *unless_after == renewals)
        record = collect_while_stopped(request, std::max(asked, collector.ledger().last_resumed()));
      found_finalizers = spaces.finalizables.ready_count() > waiting;
      lock.unlock();
      if (record && record->generation == 2) mutator.annexes_were_traced();
      inspect();
    }
    mutator.resume_threads();
  }
  if (found_finalizers) mutator.finalizers_became_ready();
  if (record) tell_observers([&](PauseObserver& observer) { observer.pause_ended(*record); });
}

void Heap::State::tell_observers(FunctionRef<void(PauseObserver&)> tell) {
  const std::lock_guard lock(observers_mutex);
  for (PauseObserver* observer : observers) tell(*observer);
}

CollectionRecord Heap::State::collect_while_stopped(const Collector::Request& request, Clock::time_point started) try {
  quiet_period.end();
  spaces.nursery.close_lane();
  for (const auto& history : histories) retire(*history->buffer);
  ++renewals;
  housekeeper.note_pause();
  const std::lock_guard handles_lock(spaces.handles);  // A thread in native mode may be freeing one.
  const CollectionRecord record =
      collector.collect(request, started, request.cause == Cause::Budget && is_nursery_full(), allocated_bytes);
  housekeeper.review_work();
  return record;
} catch (const std::bad_alloc&) {
  die_for_lack_of_memory();
}

uint64_t Heap::State::count_allocated_bytes() {
  mutator.stop_threads();
  std::unique_lock lock(mutex);
  uint64_t count = allocated_bytes;
  for (const auto& history : histories) count -= history->buffer->room();
  lock.unlock();
  mutator.resume_threads();
  return count;
}

// The program is taken to allocate about as much between any two calls, so the nursery is emptied unless it would last
// for two more.
bool Heap::State::collect_for(Clock::duration time) {
  const MemoryReserveScope cannot_fail;
  const Clock::time_point deadline = Clock::now() + time;
  std::unique_lock lock(mutex);
  if (quiet_period.is_active()) return false;
  const uint64_t allocated = allocated_bytes;
  const uint64_t lately = allocated - std::min(allocated, std::exchange(allocated_at_spare_time_, allocated));
  const size_t fresh_bytes = spaces.nursery.fresh_bytes();
  const bool will_fill = fresh_bytes != 0 && fresh_bytes + 2 * lately >= nursery_budget();
  lock.unlock();
  if (will_fill && !try_spare_pause(deadline)) return true;

  for (;;) {
    const Collector::Need need = housekeeper.lend_time(deadline);
    if (!need.is_pause) return true;
    if (need.time > Clock::now()) return false;
    if (!try_spare_pause(deadline)) return true;
  }
}

// Returns false if it would not end in time.
bool Heap::State::try_spare_pause(Clock::time_point deadline) {
  std::unique_lock lock(mutex);
  const Clock::duration left = deadline - Clock::now();
  if (quiet_period.is_active() || policy.pauses().expected_pause(spaces.nursery.fresh_bytes()) >= left) return false;
  collect_unless_another_does(lock, {.cause = Cause::Schedule, .time = std::min(left, policy.pauses().target())});
  return true;
}

}  // namespace hunch::gc
