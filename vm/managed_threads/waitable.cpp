#include "vm/managed_threads/waitable.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "vm/failure.h"
#include "vm/managed_threads/waitable_locks.h"
#include "vm/threads/thread.h"

namespace hunch::vm {

// It lives on the stack of the thread that waits. It joins and leaves its objects' queues under all of their locks, so
// any one of those keeps it in being. While it is queued, its objects cannot satisfy it.
struct PendingWait {
  ManagedThread& thread;
  std::span<const std::shared_ptr<Waitable>> objects;
  bool needs_all;
  WaitSuccess result{};
  std::atomic<bool> is_satisfied = false;
};

namespace {

using Kind = Waitable::Kind;

std::shared_ptr<Waitable> make(Kind kind, int32_t count, int32_t maximum) {
  auto object = std::make_shared<Waitable>();
  object->kind = kind;
  object->count = count;
  object->maximum = maximum;
  return object;
}

bool is_signalled(const Waitable& object) {
  return object.kind == Kind::Mutex ? object.owner == nullptr : object.count > 0;
}

void take(Waitable& object, PendingWait& wait, size_t index) {
  if (object.kind == Kind::Mutex) {
    if (object.count == 0) wait.thread.held_mutexes.push_back(object.shared_from_this());
    ++object.count;
    object.owner = &wait.thread;
    if (std::exchange(object.is_abandoned, false)) wait.result = {index, true};
  } else if (object.kind != Kind::ManualEvent) {
    --object.count;
  }
}

void disown(Waitable& mutex) {
  std::erase_if(mutex.owner->held_mutexes, [&](const auto& held) { return held.get() == &mutex; });
  mutex.owner = nullptr;
  mutex.count = 0;
}

bool try_satisfy(PendingWait& wait) {
  const auto can_take = [&](const auto& object) { return is_signalled(*object) || object->owner == &wait.thread; };
  if (wait.needs_all) {
    if (!std::all_of(wait.objects.begin(), wait.objects.end(), can_take)) return false;
    for (size_t index = 0; index < wait.objects.size(); ++index) take(*wait.objects[index], wait, index);
    return true;
  }
  const auto found = std::find_if(wait.objects.begin(), wait.objects.end(), can_take);
  if (found == wait.objects.end()) return false;
  wait.result.index = found - wait.objects.begin();
  take(**found, wait, wait.result.index);
  return true;
}

void withdraw(PendingWait& wait) {
  for (const auto& object : wait.objects) std::erase(object->waits, &wait);
}

// Widens `locks`, which holds `object`, until it holds all that `serve_waits` will touch after so many signals. A wait
// for any of its objects is sure to use one up, so the waits behind that many of those are not reached.
void lock_for_serving(WaitableLocks& locks, Waitable& object, int32_t signals) {
  for (;;) {
    std::vector<std::shared_ptr<Waitable>> missing;
    int32_t left = signals;
    for (const PendingWait* wait : object.waits) {
      for (const auto& other : wait->objects) {
        if (!locks.contains(other)) missing.push_back(other);
      }
      if (!wait->needs_all && object.kind != Kind::ManualEvent && --left == 0) break;
    }
    if (missing.empty()) return;
    locks.widen(std::move(missing));
  }
}

void serve_waits(Waitable& object) {
  for (size_t next = 0; next < object.waits.size() && is_signalled(object);) {
    PendingWait& wait = *object.waits[next];
    if (!try_satisfy(wait)) {
      ++next;
      continue;
    }
    withdraw(wait);
    wait.thread.wake(wait.is_satisfied);
  }
}

void enqueue(PendingWait& wait, const WaitableLocks& locks, bool goes_first) {
  try {
    locks.for_each(
        [&](Waitable& object) { object.waits.insert(goes_first ? object.waits.begin() : object.waits.end(), &wait); });
  } catch (...) {
    withdraw(wait);
    throw;
  }
}

std::optional<WaitSuccess> wait_in_process(WaitableLocks::Objects objects, const WaitOptions& options) {
  PendingWait wait{ManagedThread::current(), objects, options.needs_all};
  if (options.interruptible == Interruptible::Yes) wait.thread.throw_if_interrupted();
  WaitableLocks locks(objects);
  {
    const std::lock_guard locked(locks);
    if (try_satisfy(wait)) return wait.result;
    if (options.deadline.has_passed()) return std::nullopt;
    enqueue(wait, locks, options.goes_first);
  }

  const WaitEnd end = wait.thread.block(wait.is_satisfied, options.deadline, options.interruptible);
  if (end == WaitEnd::Signalled) return wait.result;
  {
    const std::lock_guard locked(locks);
    if (wait.is_satisfied) return wait.result;
    withdraw(wait);
  }
  if (end == WaitEnd::Interrupted) wait.thread.throw_if_interrupted();
  return std::nullopt;
}

// It waits in slices, to notice an interruption.
std::optional<WaitSuccess> lock_shared(Waitable& mutex, const WaitOptions& options) {
  using enum SharedMutex::Attempt;
  SharedMutex::Attempt attempt = TimedOut;
  try {
    do {
      if (options.interruptible == Interruptible::Yes) ManagedThread::current().throw_if_interrupted();
      std::chrono::nanoseconds slice = std::chrono::milliseconds(100);
      if (options.deadline.time) slice = std::min(slice, *options.deadline.time - Deadline::Clock::now());
      const NativeScope blocking;
      attempt = mutex.shared->try_lock_for(slice);
    } while (attempt == TimedOut && !options.deadline.has_passed());
  } catch (...) {
    mutex.signal();
    throw;
  }
  mutex.holds_shared = attempt != TimedOut;
  if (mutex.holds_shared) return WaitSuccess{0, attempt == LockedAbandoned};
  mutex.signal();
  return std::nullopt;
}

}  // namespace

std::shared_ptr<Waitable> Waitable::event(Reset reset, bool is_set) {
  return make(reset == Reset::Manual ? Kind::ManualEvent : Kind::AutomaticEvent, is_set ? 1 : 0, 1);
}

std::shared_ptr<Waitable> Waitable::semaphore(int32_t count, int32_t maximum) {
  return make(Kind::Semaphore, count, maximum);
}

std::shared_ptr<Waitable> Waitable::mutex() { return make(Kind::Mutex, 0, 1); }

std::shared_ptr<Waitable> Waitable::named_mutex(std::unique_ptr<SharedMutex> shared, bool is_locked) {
  std::shared_ptr<Waitable> made = mutex();
  made->shared = std::move(shared);
  if (is_locked) {
    PendingWait wait{ManagedThread::current(), {}, false};
    take(*made, wait, 0);
    made->holds_shared = true;
  }
  return made;
}

std::optional<int32_t> Waitable::signal(int32_t added) {
  WaitableLocks locks(*this);
  const std::lock_guard locked(locks);
  lock_for_serving(locks, *this, added);
  const int32_t previous = count;
  switch (kind) {
    case Kind::ManualEvent:
    case Kind::AutomaticEvent: count = 1; break;
    case Kind::Semaphore:
      if (added > maximum - count) return std::nullopt;
      count += added;
      break;
    case Kind::Mutex:
      if (owner != &ManagedThread::current()) return std::nullopt;
      if (--count != 0) return previous;
      if (std::exchange(holds_shared, false)) shared->unlock();
      disown(*this);
      break;
  }
  serve_waits(*this);
  return previous;
}

bool Waitable::put_event(bool is_set) {
  if (kind > Kind::AutomaticEvent) return false;
  if (is_set) return signal().has_value();
  const std::lock_guard locked(lock);
  count = 0;
  return true;
}

bool Waitable::take_signalled() {
  if (kind == Kind::Mutex) return false;
  const std::lock_guard locked(lock);
  if (count == 0) return false;
  if (kind != Kind::ManualEvent) --count;
  return true;
}

void Waitable::abandon(ManagedThread& thread) {
  WaitableLocks locks(*this);
  const std::lock_guard locked(locks);
  lock_for_serving(locks, *this, 1);
  if (owner != &thread) return;
  if (std::exchange(holds_shared, false)) shared->abandon();
  disown(*this);
  is_abandoned = !shared;  // The next owner of that may be another process.
  serve_waits(*this);
}

std::optional<WaitSuccess> wait_for_objects(std::span<const std::shared_ptr<Waitable>> objects,
                                            const WaitOptions& options) {
  if (std::ranges::none_of(objects, [](const auto& object) { return object->shared != nullptr; }))
    return wait_in_process(objects, options);
  if (objects.size() > 1) {
    fail(FailureKind::PlatformNotSupported,
         "Wait operations on multiple wait handles including a named synchronization primitive are not supported on "
         "this platform.");
  }
  const std::optional<WaitSuccess> success = wait_in_process(objects, options);
  return success && !objects[0]->holds_shared ? lock_shared(*objects[0], options) : success;
}

void abandon_mutexes(ManagedThread& owner) {
  for (const auto& mutex : std::exchange(owner.held_mutexes, {})) mutex->abandon(owner);
}

// Only the owner can unlock one, and until then the C library keeps a pointer into its mapping.
void forsake_named_mutexes(const ManagedThread& owner) {
  for (const auto& mutex : owner.held_mutexes) {
    const std::lock_guard locked(mutex->lock);
    if (std::exchange(mutex->holds_shared, false)) std::ignore = mutex->shared.release();
  }
}

}  // namespace hunch::vm
