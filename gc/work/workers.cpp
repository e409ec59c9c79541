#include "gc/work/workers.h"

#include <pthread.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "base/memory_reserve.h"
#include "gc/tuning.h"

namespace hunch::gc {

bool Workers::advises_sharing() {
  if (refusals_left_ == 0) return count_ > 1;
  --refusals_left_;
  return false;
}

void Workers::run(unsigned most, FunctionRef<void(unsigned)> task) {
  const unsigned helpers = std::min(most, count_) - 1;
  if (helpers == 0) return task(0);
  const Clock::time_point started = Clock::now();
  invite(helpers, task);
  perform(task, 0);
  {
    const std::lock_guard lock(mutex_);
    places_ = 0;
  }
  spin_until([this] { return helpers_inside_ == 0; });

  const Clock::duration elapsed = Clock::now() - started;
  const Clock::duration work = std::max(Clock::duration(work_ticks_.exchange(0)), elapsed);
  times_.elapsed += elapsed;
  times_.work += work;
  times_.critical += elapsed - std::min((work - elapsed) / helpers, elapsed);
  poor_tasks_ = work < elapsed * tuning::least_gain_from_sharing ? poor_tasks_ + 1 : 0;
  if (poor_tasks_ >= tuning::poor_tasks_to_work_alone) refusals_left_ = tuning::tasks_to_work_alone;
}

void Workers::invite(unsigned helpers, const FunctionRef<void(unsigned)>& task) {
  {
    const std::lock_guard lock(mutex_);
    try {
      while (threads_.size() < helpers && !is_stopping_) threads_.emplace_back([this] { serve(); });
    } catch (const std::system_error&) {
      helpers = static_cast<unsigned>(threads_.size());  // The process has no more threads to spare.
    }
    task_ = &task;
    places_ = helpers;
    next_worker_ = 1;
  }
  invited_.notify_one();
}

void Workers::serve() {
  const MemoryReserveScope cannot_fail;
  pthread_setname_np(pthread_self(), "hunch-gc-worker");
  for (;;) {
    std::unique_lock lock(mutex_);
    invited_.wait(lock, [this] { return places_ != 0 || is_stopping_; });
    if (is_stopping_) return;
    const unsigned worker = next_worker_++;
    const unsigned places = --places_;
    ++helpers_inside_;
    const FunctionRef<void(unsigned)>& task = *task_;
    lock.unlock();
    // Each wakes two more, so that no thread spends long on waking.
    for (unsigned woken = 0; woken < std::min(places, 2U); ++woken) invited_.notify_one();
    perform(task, worker);
    --helpers_inside_;
  }
}

void Workers::perform(const FunctionRef<void(unsigned)>& task, unsigned worker) try {
  const Clock::time_point started = Clock::now();
  task(worker);
  work_ticks_ += (Clock::now() - started).count();
} catch (const std::bad_alloc&) {
  die_for_lack_of_memory();
}

Workers::Times Workers::take_times() { return std::exchange(times_, {}); }

void Workers::stop() {
  std::unique_lock lock(mutex_);
  is_stopping_ = true;
  std::vector<std::thread> threads = std::move(threads_);
  lock.unlock();
  invited_.notify_all();
  for (std::thread& thread : threads) thread.join();
}

}  // namespace hunch::gc
