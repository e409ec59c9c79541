#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "vm/managed_threads/managed_thread.h"
#include "vm/managed_threads/shared_mutex.h"

namespace hunch::vm {

struct PendingWait;

enum class Reset : bool { Automatic, Manual };

// An event, a semaphore or a mutex, with Win32's semantics. Its state belongs to a WaitableTable.
struct Waitable : std::enable_shared_from_this<Waitable> {
  enum class Kind : uint8_t { ManualEvent, AutomaticEvent, Semaphore, Mutex };

  static std::shared_ptr<Waitable> event(Reset reset, bool is_set);
  static std::shared_ptr<Waitable> semaphore(int32_t count, int32_t maximum);
  static std::shared_ptr<Waitable> mutex();

  Kind kind{};
  int32_t count = 0;  // 1 for a set event; for a mutex, how many times its owner holds it.
  int32_t maximum = 1;
  ManagedThread* owner = nullptr;
  bool is_abandoned = false;
  std::vector<PendingWait*> waits;  // The first is served first.

  // A named mutex has one. The thread that owns the mutex in this process then goes on to lock that.
  std::unique_ptr<SharedMutex> shared;
  bool holds_shared = false;
};

// What it does to a named mutex when its owner closes the last handle.
enum class LastHandle : bool { Abandons, KeepsHeld };

struct WaitOptions {
  Deadline deadline;
  bool needs_all = false;
  bool goes_first = false;  // The thread pool wants the thread that slept last, whose cache is warm.
  Interruptible interruptible = Interruptible::Yes;
};

struct WaitSuccess {
  size_t index;  // Of the object that ended the wait, or of the abandoned mutex.
  bool was_abandoned;
};

// Signals and waits, all under one lock, so that a wait for several objects takes them atomically. Whoever signals an
// object also takes it on behalf of the waits that it satisfies, so a signal is never lost to a reset or a newcomer.
class WaitableTable {
 public:
  // Handles are never zero, and are not reused.
  intptr_t open(std::shared_ptr<Waitable> object);
  bool close(intptr_t handle, LastHandle last = LastHandle::Abandons);
  std::shared_ptr<Waitable> find(intptr_t handle);  // Null if it is not open.

  // Returns null, or throws, as SharedMutex::open does. The flag says whether the mutex was made just now.
  std::pair<std::shared_ptr<Waitable>, bool> named_mutex(const SharedMutex::Name& name, SharedMutex::Opening opening);

  // Sets an event, adds `count` to a semaphore or releases a mutex once. Returns the count it had, or nothing if the
  // semaphore would overflow or the mutex is not the caller's.
  std::optional<int32_t> signal(Waitable& object, int32_t count = 1);

  // The usual cases, each in one step. These return false, having done nothing, for any other handle.
  bool put_event(intptr_t handle, bool is_set);
  bool take_signalled(intptr_t handle);  // An event or a semaphore, if that needs no wait.

  // Returns nothing on time-out. Fails with ThreadInterrupted, and with PlatformNotSupported if a named mutex is not
  // alone.
  std::optional<WaitSuccess> wait(std::span<const std::shared_ptr<Waitable>> objects, const WaitOptions& options);

  void abandon_mutexes(ManagedThread& owner);

  // For an owner that is not the calling thread. Its named mutexes stay locked for other processes until it exits.
  void forsake_named_mutexes(const ManagedThread& owner);

 private:
  std::optional<WaitSuccess> wait_in_process(std::span<const std::shared_ptr<Waitable>> objects,
                                             const WaitOptions& options);
  std::optional<WaitSuccess> lock_shared(Waitable& mutex, const WaitOptions& options);
  Waitable* find_locked(intptr_t handle) const;
  void abandon(Waitable& mutex);
  bool try_satisfy(PendingWait& wait);
  void take(Waitable& object, PendingWait& wait, size_t index);
  void serve_waits(Waitable& object);

  std::mutex mutex_;
  std::unordered_map<intptr_t, std::shared_ptr<Waitable>> handles_;
  std::vector<std::shared_ptr<Waitable>> held_mutexes_;
  intptr_t last_handle_ = 0;

  std::mutex naming_mutex_;  // Taken in native mode.
  std::map<SharedMutex::Name, std::weak_ptr<Waitable>> named_mutexes_;
};

}  // namespace hunch::vm
