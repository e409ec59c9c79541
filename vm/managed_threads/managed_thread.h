#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "gc/handle.h"
#include "vm/threads/abort_request.h"

namespace hunch::vm {

class World;
struct Object;
struct Waitable;

// When a wait gives up.
class Deadline {
 public:
  using Clock = std::chrono::steady_clock;

  static Deadline never() { return {}; }

  // A negative time is Timeout.Infinite.
  static Deadline after_milliseconds(int32_t milliseconds) {
    Deadline deadline;
    if (milliseconds >= 0) deadline.time = Clock::now() + std::chrono::milliseconds(milliseconds);
    return deadline;
  }

  bool has_passed() const { return time && Clock::now() >= *time; }

  std::optional<Clock::time_point> time;
};

enum class Interruptible : bool { No, Yes };
enum class WaitEnd : uint8_t { Signalled, TimedOut, Interrupted };

// A thread as the program knows it: what stands behind a System.Threading.Thread from before it starts until after it
// has ended. The managed object and the running thread share it. It is also where a thread blocks.
class ManagedThread : public std::enable_shared_from_this<ManagedThread> {
 public:
  explicit ManagedThread(World& world);

  static ManagedThread& current();

  // The record behind a Thread object. Fails with ThreadState if that has been finalized.
  static ManagedThread& of(Object* thread_object);

  // Ties a new Thread object to a record, and unties it when it is finalized.
  void bind(Object* thread_object);
  static void unbind(Object* thread_object);

  uint32_t id() const { return id_; }
  int32_t state() const;  // A System.Threading.ThreadState.
  bool has_ended() const;
  bool is_background() const;
  void set_background(bool is_background);
  bool is_waiting() const;
  std::string name() const;
  void set_name(std::string name);

  // The System.Threading.ThreadPriority that its object starts with.
  static constexpr int32_t normal_priority = 2;
  static constexpr int32_t highest_priority = 4;
  int32_t initial_priority = normal_priority;

  // Makes a native thread that runs the object's StartCallback. A `stack_size_in_bytes` of 0 is the default.
  void start(size_t stack_size_in_bytes, std::string name);

  // These wait for the thread to end, and return whether it did. `join` lets a SynchronizationContext do the waiting.
  bool join(Deadline deadline);
  bool wait_for_exit(Deadline deadline, Interruptible interruptible);

  // Ends the thread's interruptible wait, or its next one.
  void interrupt();

  // Ends any wait of the thread, whose abort has been requested.
  void notice_abort();

  // The thread itself calls these, in managed mode.
  Object* object();  // Made on first use, for a thread that the program did not start.
  bool has_object() const { return object_ != nullptr; }
  void throw_if_interrupted();  // Or aborted.
  void sleep(Deadline deadline);

  // Blocks until `signal` is set through `wake`. An interruption or an abort is left pending, for
  // `throw_if_interrupted`.
  WaitEnd block(const std::atomic<bool>& signal, Deadline deadline, Interruptible interruptible);

  // Any thread calls this. Once `signal` is set, the thread may return from `block` and destroy it.
  void wake(std::atomic<bool>& signal);

  // The mutexes that it owns. No lock guards this: another thread adds one only as it ends this one's wait.
  std::vector<std::shared_ptr<Waitable>> held_mutexes;

  // The steps of attaching and detaching.
  void adopt_calling_thread();
  void let_go_of_object();
  void announce_exit();

 private:
  enum class Phase : uint8_t { Unstarted, Running, Ended };

  static void* run(void* identity);
  WaitEnd wait_for(const std::atomic<bool>& signal, Deadline deadline, Interruptible interruptible);
  void change(Phase phase, bool is_background);
  void apply_name() const;

  World& world_;
  const uint32_t id_;
  const std::shared_ptr<Waitable> exit_event_;
  gc::Handle* object_ = nullptr;  // Strong while the thread runs, and weak before.

  mutable std::mutex mutex_;  // Guards the rest.
  std::condition_variable woken_;
  Phase phase_ = Phase::Unstarted;
  pthread_t native_thread_{};
  std::string name_;
  const LoadContext* owner_ = nullptr;  // See ThreadRoster::add_thread_of.
  bool has_native_thread_ = false;
  bool is_background_ = false;
  bool is_waiting_ = false;
  std::atomic<bool> is_interrupted_ = false;
};

// Requests an abort, and ends any wait of the thread. Any thread; the caller keeps `thread` from detaching.
void abort_thread(Thread& thread, AbortReason reason);

}  // namespace hunch::vm
