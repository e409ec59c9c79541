#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "vm/managed_threads/managed_thread.h"
#include "vm/managed_threads/shared_mutex.h"

// Events, semaphores and mutexes, and the waits for them, with Win32's semantics.
//
// Whoever signals an object also takes it on behalf of the waits that it satisfies, so a signal is never lost to a
// reset or a newcomer. Each object has its own lock. A step first locks every object that it may read or change: a wait
// all of its own, and a signal those of the waits that it may satisfy. So each step is atomic, as if there were one
// lock, and threads that share no object never meet.
namespace hunch::vm {

struct PendingWait;

enum class Reset : bool { Automatic, Manual };

// The caller of each method holds a reference to the object.
struct Waitable : std::enable_shared_from_this<Waitable> {
  enum class Kind : uint8_t { ManualEvent, AutomaticEvent, Semaphore, Mutex };

  static std::shared_ptr<Waitable> event(Reset reset, bool is_set);
  static std::shared_ptr<Waitable> semaphore(int32_t count, int32_t maximum);
  static std::shared_ptr<Waitable> mutex();

  // A mutex that stands for `shared` in this process. The calling thread owns it if it has locked that.
  static std::shared_ptr<Waitable> named_mutex(std::unique_ptr<SharedMutex> shared, bool is_locked);

  // Sets an event, adds `added` to a semaphore or releases a mutex once. Returns the count it had, or nothing if the
  // semaphore would overflow or the mutex is not the caller's.
  std::optional<int32_t> signal(int32_t added = 1);

  // These return false, having done nothing, for any other kind.
  bool put_event(bool is_set);
  bool take_signalled();  // An event or a semaphore, if that needs no wait.

  // Does nothing unless this is a mutex that `thread` owns.
  void abandon(ManagedThread& thread);

  Kind kind{};
  int32_t maximum = 1;

  std::mutex lock;    // Guards these four. See WaitableLocks.
  int32_t count = 0;  // 1 for a set event; for a mutex, how many times its owner holds it.
  bool is_abandoned = false;
  ManagedThread* owner = nullptr;
  std::vector<PendingWait*> waits;  // The first is served first.

  // A named mutex has one. The thread that owns the mutex in this process then goes on to lock that.
  std::unique_ptr<SharedMutex> shared;
  bool holds_shared = false;              // The owner's alone.
  std::atomic<int32_t> handle_count = 0;  // Counted only for a named mutex.
};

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

// Returns nothing on time-out. Fails with ThreadInterrupted, and with PlatformNotSupported if a named mutex is not
// alone.
std::optional<WaitSuccess> wait_for_objects(std::span<const std::shared_ptr<Waitable>> objects,
                                            const WaitOptions& options);

// For a thread that will wait no more.
void abandon_mutexes(ManagedThread& owner);

// For an idle owner that is not the calling thread. Its named mutexes stay locked for other processes until it exits.
void forsake_named_mutexes(const ManagedThread& owner);

}  // namespace hunch::vm
