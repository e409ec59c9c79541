#pragma once

#include <atomic>
#include <mutex>

#include "gc/control/collector.h"
#include "gc/control/page_keeper.h"
#include "gc/work/background_thread.h"

namespace hunch::gc {

// Has the heap's own thread do the work between pauses. That thread cannot stop the program's, so when a pause is
// needed it tells the Mutator.
//
// A pause and a step of that work exclude each other by "the turn", a lock that comes before the heap's mutex.
class Housekeeper {
 public:
  // While one exists, the thread ends its step and takes no other. It comes before stopping the program's threads, so
  // that the two overlap, and the turn is taken after.
  class Claim {
   public:
    explicit Claim(Housekeeper& keeper) : keeper_(keeper) { ++keeper.waiting_pauses_; }
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

    [[nodiscard]] std::unique_lock<std::mutex> take_turn() const { return std::unique_lock(keeper_.turn_); }

   private:
    Housekeeper& keeper_;
  };

  // With `is_absent` the thread never runs, so that a run can be repeated.
  Housekeeper(Spaces& spaces, Collector& collector, Mutator& mutator, PoliteMutex& heap_mutex, bool is_absent);

  // The caller has the heap's mutex, and a pause has ended or the large space has grown.
  void review_work();

  // The caller does the thread's work until then, or until a pause is waiting.
  Collector::Need lend_time(Clock::time_point deadline);

  bool is_pause_due() const { return is_pause_due_; }
  void note_pause() { is_pause_due_ = false; }

  void stop() { thread_.stop(); }

 private:
  Clock::time_point step();
  Clock::time_point step_collector();
  Collector::Need work(const Effort& effort);

  Spaces& spaces_;
  Collector& collector_;
  Mutator& mutator_;
  PoliteMutex& heap_mutex_;
  std::mutex turn_;
  std::atomic<int> waiting_pauses_ = 0;
  std::atomic<bool> wants_waking_ = false;  // When no pause is waiting.
  std::atomic<bool> is_pause_due_ = false;

  PageKeeper pages_;
  BackgroundThread thread_;
};

}  // namespace hunch::gc
