#include "vm/managed_threads/waitable.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "vm/failure.h"
#include "vm/threads/thread.h"

namespace hunch::vm {

// It lives on the stack of the thread that waits.
struct PendingWait {
  ManagedThread& thread;
  std::span<const std::shared_ptr<Waitable>> objects;
  bool needs_all;
  WaitSuccess result{};
  std::atomic<bool> is_satisfied = false;
};

namespace {

std::shared_ptr<Waitable> make(Waitable::Kind kind, int32_t count, int32_t maximum) {
  auto object = std::make_shared<Waitable>();
  object->kind = kind;
  object->count = count;
  object->maximum = maximum;
  return object;
}

bool is_available(const Waitable& object, const ManagedThread& thread) {
  if (object.kind == Waitable::Kind::Mutex) return object.owner == nullptr || object.owner == &thread;
  return object.count > 0;
}

void withdraw(PendingWait& wait) {
  for (const auto& object : wait.objects) std::erase(object->waits, &wait);
}

}  // namespace

std::shared_ptr<Waitable> Waitable::event(Reset reset, bool is_set) {
  return make(reset == Reset::Manual ? Kind::ManualEvent : Kind::AutomaticEvent, is_set ? 1 : 0, 1);
}

std::shared_ptr<Waitable> Waitable::semaphore(int32_t count, int32_t maximum) {
  return make(Kind::Semaphore, count, maximum);
}

std::shared_ptr<Waitable> Waitable::mutex() { return make(Kind::Mutex, 0, 1); }

intptr_t WaitableTable::open(std::shared_ptr<Waitable> object) {
  const std::lock_guard lock(mutex_);
  handles_[++last_handle_] = std::move(object);
  return last_handle_;
}

bool WaitableTable::close(intptr_t handle, LastHandle last) {
  std::shared_ptr<Waitable> object;  // If this is the last reference, it goes after the lock.
  const std::lock_guard lock(mutex_);
  const auto entry = handles_.extract(handle);
  if (entry.empty()) return false;
  object = std::move(entry.mapped());
  if (last == LastHandle::KeepsHeld) return true;
  const auto is_same = [&](const auto& other) { return other.second == object; };
  if (object->shared && object->owner == &ManagedThread::current() && std::ranges::none_of(handles_, is_same))
    abandon(*object);
  return true;
}

std::pair<std::shared_ptr<Waitable>, bool> WaitableTable::named_mutex(const SharedMutex::Name& name,
                                                                      SharedMutex::Opening opening) {
  ManagedThread& thread = ManagedThread::current();
  const NativeScope blocking;
  const std::lock_guard naming(naming_mutex_);
  std::erase_if(named_mutexes_, [](const auto& entry) { return entry.second.expired(); });
  if (std::shared_ptr<Waitable> known = named_mutexes_[name].lock()) return {known, false};

  const std::shared_ptr<Waitable> mutex = Waitable::mutex();
  mutex->shared = SharedMutex::open(name, opening);
  if (!mutex->shared) return {};
  named_mutexes_[name] = mutex;
  if (mutex->shared->is_new() && opening == SharedMutex::Opening::CreateLocked) {
    const std::lock_guard lock(mutex_);
    PendingWait wait{thread, {}, false};
    take(*mutex, wait, 0);
    mutex->holds_shared = true;
  }
  return {mutex, mutex->shared->is_new()};
}

std::shared_ptr<Waitable> WaitableTable::find(intptr_t handle) {
  const std::lock_guard lock(mutex_);
  const auto entry = handles_.find(handle);
  return entry != handles_.end() ? entry->second : nullptr;
}

std::optional<int32_t> WaitableTable::signal(Waitable& object, int32_t count) {
  const std::lock_guard lock(mutex_);
  const int32_t previous = object.count;
  switch (object.kind) {
    case Waitable::Kind::ManualEvent:
    case Waitable::Kind::AutomaticEvent: object.count = 1; break;
    case Waitable::Kind::Semaphore:
      if (count > object.maximum - object.count) return std::nullopt;
      object.count += count;
      break;
    case Waitable::Kind::Mutex:
      if (object.owner != &ManagedThread::current()) return std::nullopt;
      if (--object.count != 0) return previous;
      if (std::exchange(object.holds_shared, false)) object.shared->unlock();
      object.owner = nullptr;
      std::erase(held_mutexes_, object.shared_from_this());
      break;
  }
  serve_waits(object);
  return previous;
}

Waitable* WaitableTable::find_locked(intptr_t handle) const {
  const auto entry = handles_.find(handle);
  return entry != handles_.end() ? entry->second.get() : nullptr;
}

bool WaitableTable::put_event(intptr_t handle, bool is_set) {
  const std::lock_guard lock(mutex_);
  Waitable* event = find_locked(handle);
  if (!event || event->kind > Waitable::Kind::AutomaticEvent) return false;
  event->count = is_set ? 1 : 0;
  if (is_set) serve_waits(*event);
  return true;
}

bool WaitableTable::take_signalled(intptr_t handle) {
  const std::lock_guard lock(mutex_);
  Waitable* object = find_locked(handle);
  if (!object || object->kind == Waitable::Kind::Mutex || object->count == 0) return false;
  if (object->kind != Waitable::Kind::ManualEvent) --object->count;
  return true;
}

void WaitableTable::abandon_mutexes(ManagedThread& owner) {
  const std::lock_guard lock(mutex_);
  const std::vector<std::shared_ptr<Waitable>> held = held_mutexes_;
  for (const auto& mutex : held) {
    if (mutex->owner == &owner) abandon(*mutex);
  }
}

// Only the owner can unlock one, and until then the C library keeps a pointer into its mapping.
void WaitableTable::forsake_named_mutexes(const ManagedThread& owner) {
  const std::lock_guard lock(mutex_);
  for (const auto& mutex : held_mutexes_) {
    if (mutex->owner == &owner && std::exchange(mutex->holds_shared, false)) std::ignore = mutex->shared.release();
  }
}

void WaitableTable::abandon(Waitable& mutex) {
  if (std::exchange(mutex.holds_shared, false)) mutex.shared->abandon();
  mutex.owner = nullptr;
  mutex.count = 0;
  mutex.is_abandoned = !mutex.shared;  // The next owner of that may be another process.
  std::erase(held_mutexes_, mutex.shared_from_this());
  serve_waits(mutex);
}

void WaitableTable::take(Waitable& object, PendingWait& wait, size_t index) {
  if (object.kind == Waitable::Kind::Mutex) {
    if (object.count++ == 0) held_mutexes_.push_back(object.shared_from_this());
    object.owner = &wait.thread;
    if (std::exchange(object.is_abandoned, false)) wait.result = {index, true};
  } else if (object.kind != Waitable::Kind::ManualEvent) {
    --object.count;
  }
}

bool WaitableTable::try_satisfy(PendingWait& wait) {
  const auto can_take = [&](const std::shared_ptr<Waitable>& object) { return is_available(*object, wait.thread); };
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

void WaitableTable::serve_waits(Waitable& object) {
  for (size_t next = 0; next < object.waits.size();) {
    PendingWait& wait = *object.waits[next];
    if (!try_satisfy(wait)) {
      ++next;
      continue;
    }
    withdraw(wait);
    wait.thread.wake(wait.is_satisfied);
  }
}

std::optional<WaitSuccess> WaitableTable::wait(std::span<const std::shared_ptr<Waitable>> objects,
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

// It waits in slices, to notice an interruption.
std::optional<WaitSuccess> WaitableTable::lock_shared(Waitable& mutex, const WaitOptions& options) {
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
    signal(mutex);
    throw;
  }
  mutex.holds_shared = attempt != TimedOut;
  if (mutex.holds_shared) return WaitSuccess{0, attempt == LockedAbandoned};
  signal(mutex);
  return std::nullopt;
}

std::optional<WaitSuccess> WaitableTable::wait_in_process(std::span<const std::shared_ptr<Waitable>> objects,
                                                          const WaitOptions& options) {
  PendingWait wait{ManagedThread::current(), objects, options.needs_all};
  if (options.interruptible == Interruptible::Yes) wait.thread.throw_if_interrupted();
  {
    const std::lock_guard lock(mutex_);
    if (try_satisfy(wait)) return wait.result;
    if (options.deadline.has_passed()) return std::nullopt;
    for (const auto& object : objects) {
      object->waits.insert(options.goes_first ? object->waits.begin() : object->waits.end(), &wait);
    }
  }

  const WaitEnd end = wait.thread.block(wait.is_satisfied, options.deadline, options.interruptible);
  if (end == WaitEnd::Signalled) return wait.result;
  {
    const std::lock_guard lock(mutex_);
    if (wait.is_satisfied) return wait.result;
    withdraw(wait);
  }
  if (end == WaitEnd::Interrupted) wait.thread.throw_if_interrupted();
  return std::nullopt;
}

}  // namespace hunch::vm
