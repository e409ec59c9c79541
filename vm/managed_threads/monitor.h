#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <vector>

#include "gc/object_model.h"
#include "vm/managed_threads/managed_thread.h"
#include "vm/objects/root.h"

// The lock that every object has.
//
// All of a lock's state is 32 bits of the object's header: the owner's id, how many more times it has entered, and a
// bit that says a thread may be blocked on it. Blocked threads queue in a small table, under the object's hash code,
// which does not change when the object moves. So a lock never inflates, and nothing is left to free when it dies.
namespace hunch::vm {

class MonitorTable {
 public:
  // These three are leaves. `try_enter` also declines to recurse very deeply, and `try_exit` to come back from there.
  static bool try_enter(Object* object);
  static bool try_exit(Object* object);
  static bool is_entered(Object* object);

  // Returns false on time-out. Fails with ThreadInterrupted.
  bool enter(Object* object, Deadline deadline);

  // These fail with SynchronizationLock unless the calling thread holds the lock.
  void exit(Object* object);
  bool wait(Object* object, Deadline deadline);
  void pulse(Object* object, bool wakes_all);

  int64_t contention_count() const { return contention_count_.load(std::memory_order_relaxed); }

 private:
  struct Blocked;

  struct alignas(gc::cache_line_size) Queue {
    std::mutex mutex;
    std::vector<Blocked*> threads;  // The oldest first.
  };

  Queue& queue_of(Object* object);
  bool acquire(const Root<>& object, Deadline deadline, Interruptible interruptible, bool was_woken);
  void release(Object* object);
  void wake_one(Object* object);
  bool withdraw(Blocked& blocked);

  std::array<Queue, 64> queues_;
  std::atomic<int64_t> contention_count_ = 0;
};

}  // namespace hunch::vm
