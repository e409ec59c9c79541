#include "vm/managed_threads/monitor.h"

#include <algorithm>

#include "base/os_limits.h"
#include "base/os_processor.h"
#include "gc/heap.h"
#include "vm/exceptions/exceptions.h"
#include "vm/exceptions/guarded.h"
#include "vm/failure.h"
#include "vm/loader/world.h"
#include "vm/managed_threads/thread_roster.h"
#include "vm/managed_threads/wait_notice.h"
#include "vm/managed_threads/waitable.h"
#include "vm/objects/identity_hash.h"
#include "vm/objects/observer.h"
#include "vm/threads/thread_details.h"
#include "vm/tuning.h"

namespace hunch::vm {

// It lives on the stack of the thread that is blocked. Others read it in managed mode, so its root is up to date.
struct MonitorTable::Blocked {
  const Root<>& object;
  ManagedThread& thread;
  bool awaits_pulse;  // Otherwise it awaits the lock.
  std::atomic<bool> is_woken = false;

  // Only for a thread whose SynchronizationContext does its waiting: what that waits for, and what it threw.
  std::shared_ptr<Waitable> event = wants_notice_of_waits() ? Waitable::event(Reset::Manual, false) : nullptr;
  Root<> failure{nullptr};

  WaitEnd block(Deadline deadline, Interruptible interruptible) {
    if (event == nullptr || interruptible == Interruptible::No) return thread.block(is_woken, deadline, interruptible);
    try {
      wait_with_notice(event, deadline);
    } catch (...) {
      set_pending_from_caught_exception();
      failure = take_pending_exception();
      return WaitEnd::Interrupted;
    }
    return is_woken ? WaitEnd::Signalled : WaitEnd::TimedOut;
  }

  void wake() {
    const std::shared_ptr<Waitable> to_set = event;  // This record may be gone once its thread has woken.
    thread.wake(is_woken);
    if (to_set != nullptr) to_set->signal();
  }
};

namespace {

// A free lock's word is zero. Releasing clears the contended bit and wakes one thread, which sets it again whether it
// then gets the lock or not, since others may still be blocked.
constexpr uint32_t one_level = 1U << ThreadRoster::id_bits;
constexpr uint32_t contended_bit = 1U << 31;
constexpr uint32_t owner_mask = one_level - 1;
constexpr uint32_t levels_mask = ~(owner_mask | contended_bit);

std::atomic<uint32_t>& lock_word(Object* object) { return object->header().lock; }

bool try_take(Object* object, uint32_t owner) {
  uint32_t free = 0;
  return lock_word(object).compare_exchange_strong(free, owner, std::memory_order_acquire, std::memory_order_relaxed);
}

bool spin_to_take(Object* object, uint32_t owner) {
  // With one processor, the owner cannot run meanwhile.
  static const int longest = os::processor_count() > 1 ? tuning::longest_monitor_pause : 0;
  for (int length = tuning::shortest_monitor_pause; length <= longest; length *= 2) {
    for (int i = 0; i < length; ++i) os::pause_processor();
    if (lock_word(object).load(std::memory_order_relaxed) == 0 && try_take(object, owner)) return true;
  }
  return false;
}

// Tells an observer how long a thread was blocked for a lock.
class ObservedContention {
 public:
  ObservedContention() = default;
  ObservedContention(const ObservedContention&) = delete;
  ObservedContention& operator=(const ObservedContention&) = delete;
  ~ObservedContention() {
    if (observer_ != nullptr) observer_->contention_ended(Deadline::Clock::now() - start_);
  }

  void begin(Object* object, uint32_t word) {
    observer_ = listening_observer(Thread::current().world());
    if (observer_ == nullptr) return;
    start_ = Deadline::Clock::now();
    observer_->contention_began(object, word & owner_mask);
  }

 private:
  Observer* observer_ = nullptr;
  Deadline::Clock::time_point start_;
};

void require_owner(Object* object) {
  if (MonitorTable::is_entered(object)) return;
  fail(FailureKind::SynchronizationLock,
       "Object synchronization method was called from an unsynchronized block of code.");
}

gc::Heap& heap() { return *Thread::current().world().heap; }

auto find_deep_lock(std::vector<ThreadDetails::DeepLock>& locks, Object* object) {
  return std::find_if(locks.begin(), locks.end(), [&](const auto& lock) { return lock.object->target == object; });
}

void add_deep_level(Object* object) {
  auto& locks = Thread::current().details().deep_locks;
  if (const auto lock = find_deep_lock(locks, object); lock != locks.end()) {
    ++lock->extra_levels;
  } else {
    locks.push_back({heap().new_handle(gc::HandleKind::Strong, object), 1});
  }
}

bool remove_deep_level(Object* object) {
  auto& locks = Thread::current().details().deep_locks;
  const auto lock = find_deep_lock(locks, object);
  if (lock == locks.end()) return false;
  if (--lock->extra_levels == 0) {
    heap().free_handle(lock->object);
    locks.erase(lock);
  }
  return true;
}

}  // namespace

bool MonitorTable::is_entered(Object* object) {
  return (lock_word(object).load(std::memory_order_relaxed) & owner_mask) == Thread::current().id;
}

bool MonitorTable::try_enter(Object* object) {
  const uint32_t self = Thread::current().id;
  const uint32_t word = lock_word(object).load(std::memory_order_relaxed);
  if (word == 0) return try_take(object, self);
  if ((word & owner_mask) != self || (word & levels_mask) == levels_mask) return false;
  lock_word(object).fetch_add(one_level, std::memory_order_relaxed);
  return true;
}

bool MonitorTable::try_exit(Object* object) {
  const Thread& thread = Thread::current();
  const uint32_t word = lock_word(object).load(std::memory_order_relaxed);
  if ((word & owner_mask) != thread.id || (word & levels_mask) == levels_mask) return false;
  if ((word & levels_mask) != 0) {
    lock_word(object).fetch_sub(one_level, std::memory_order_relaxed);
  } else if (lock_word(object).exchange(0, std::memory_order_release) & contended_bit) {
    thread.world().monitors->wake_one(object);
  }
  return true;
}

bool MonitorTable::enter(Object* object, Deadline deadline) {
  if (try_enter(object)) return true;
  if (is_entered(object)) {
    add_deep_level(object);
    return true;
  }
  if (deadline.has_passed()) return false;
  return acquire(Root<>(object), deadline, Interruptible::Yes, false);
}

void MonitorTable::exit(Object* object) {
  require_owner(object);
  if (try_exit(object) || remove_deep_level(object)) return;
  lock_word(object).fetch_sub(one_level, std::memory_order_relaxed);
}

MonitorTable::Queue& MonitorTable::queue_of(Object* object) { return queues_[identity_hash(object) % queues_.size()]; }

bool MonitorTable::acquire(const Root<>& object, Deadline deadline, Interruptible interruptible, bool was_woken) {
  Queue& queue = queue_of(object);
  ObservedContention contention;
  for (;; was_woken = true) {
    const uint32_t owner = Thread::current().id | (was_woken ? contended_bit : 0);
    if (spin_to_take(object, owner)) return true;

    Blocked blocked{object, ManagedThread::current(), false};
    uint32_t word = 0;
    {
      const std::lock_guard lock(queue.mutex);
      while (!lock_word(object).compare_exchange_weak(word, word == 0 ? owner : word | contended_bit)) continue;
      if (word == 0) return true;
      queue.threads.push_back(&blocked);
    }
    if (!was_woken) {
      contention_count_.fetch_add(1, std::memory_order_relaxed);
      contention.begin(object, word);
    }

    const WaitEnd end = blocked.block(deadline, interruptible);
    const bool has_turn = end == WaitEnd::Signalled || !withdraw(blocked);
    if (blocked.failure != nullptr) {
      if (has_turn) wake_one(object);
      throw_exception(blocked.failure);
    }
    if (has_turn) continue;
    if (end == WaitEnd::Interrupted) blocked.thread.throw_if_interrupted();
    if (end == WaitEnd::Interrupted || deadline.has_passed()) return false;
  }
}

// Returns false if the thread was woken first.
bool MonitorTable::withdraw(Blocked& blocked) {
  Queue& queue = queue_of(blocked.object);
  const std::lock_guard lock(queue.mutex);
  return std::erase(queue.threads, &blocked) != 0;
}

void MonitorTable::release(Object* object) {
  if (lock_word(object).exchange(0, std::memory_order_release) & contended_bit) wake_one(object);
}

void MonitorTable::wake_one(Object* object) {
  Queue& queue = queue_of(object);
  const std::lock_guard lock(queue.mutex);
  const auto next = std::find_if(queue.threads.begin(), queue.threads.end(), [&](const Blocked* blocked) {
    return blocked->object == object && !blocked->awaits_pulse;
  });
  if (next == queue.threads.end()) return;
  Blocked* blocked = *next;
  queue.threads.erase(next);
  blocked->wake();
}

bool MonitorTable::wait(Object* object, Deadline deadline) {
  require_owner(object);
  const Root<> root(object);
  Blocked blocked{root, ManagedThread::current(), true};
  {
    Queue& queue = queue_of(object);
    const std::lock_guard lock(queue.mutex);
    queue.threads.push_back(&blocked);
  }
  const uint32_t levels = lock_word(object).load(std::memory_order_relaxed) & levels_mask;
  release(object);

  const WaitEnd end = blocked.block(deadline, Interruptible::Yes);
  const bool was_woken = end == WaitEnd::Signalled || !withdraw(blocked);
  acquire(root, Deadline::never(), Interruptible::No, was_woken);
  lock_word(root).fetch_add(levels, std::memory_order_relaxed);

  if (blocked.failure != nullptr) throw_exception(blocked.failure);
  // A thread that was pulsed as well keeps the pulse, and meets the interruption at its next wait.
  if (blocked.awaits_pulse && end == WaitEnd::Interrupted) blocked.thread.throw_if_interrupted();
  return !blocked.awaits_pulse;
}

// A pulsed thread stays asleep, now queued for the lock, so it does not wake only to find that held.
void MonitorTable::pulse(Object* object, bool wakes_all) {
  require_owner(object);
  Queue& queue = queue_of(object);
  const std::lock_guard lock(queue.mutex);
  for (Blocked* blocked : queue.threads) {
    if (blocked->object != object || !blocked->awaits_pulse) continue;
    blocked->awaits_pulse = false;
    lock_word(object).fetch_or(contended_bit, std::memory_order_relaxed);
    if (!wakes_all) return;
  }
}

}  // namespace hunch::vm
