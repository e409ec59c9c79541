#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "base/function_ref.h"
#include "vm/threads/thread.h"
#include "vm/threads/thread_roster.h"

namespace hunch::vm {

class ManagedThread;

// The threads of one world, and the means to stop them all.
class ThreadRegistry {
 public:
  explicit ThreadRegistry(World& world);

  // Attaches the calling thread, in native mode, or returns it as it is if it is attached already. The first thread to
  // attach is the main one, with id 1. A thread that exits while attached is detached then. One that is attached to
  // another world leaves it, or fails with InvalidOperation if it is in use there.
  Thread& attach();

  // Attaches a calling thread that will detach itself, and that the roster counts among the world's own. It takes on
  // `identity` if it was started for one.
  Thread& attach_own(std::shared_ptr<ManagedThread> identity = nullptr);

  // The calling thread is attached and has no managed frames.
  void detach();

  // Detaches the other threads that came by `attach` and are not in a call. They must not start one meanwhile.
  void detach_idle_guests();

  // Requests a shutdown of every thread, and of each that attaches from now on.
  void abort_all_threads();

  // Whether any thread is in a HostCall.
  bool has_host_calls();

  // Returns once every other thread is in native mode and bound to stay there. The caller is in managed mode.
  void stop_others();
  void resume_others();

  // The world is stopped.
  void for_each_thread(FunctionRef<void(Thread&)> visit) const;

  // The threads run on, but none attaches or detaches. Any thread, in either mode; `visit` must not block.
  void for_each_running_thread(FunctionRef<void(Thread&)> visit);

  // Blocks until the caller is the only foreground thread, as the end of Main does. Either mode.
  void wait_for_foreground_threads();

  // Has every thread execute a full memory barrier before it next runs managed code. Managed mode.
  void flush_all_processors();

  // For machine code: where Thread::current() is from the thread pointer, and where a Thread keeps its world.
  static intptr_t current_thread_offset();
  static size_t world_offset();

  ThreadRoster& roster() { return roster_; }

 private:
  friend class Thread;

  static void detach_at_exit(void*);

  std::shared_ptr<ManagedThread> adopt_calling_thread();
  Thread& add(std::shared_ptr<ManagedThread> identity, bool is_guest);
  void remove(Thread& thread);
  void order_mode_switches();
  void wait_until_resumed(Thread& thread);
  std::unique_lock<std::mutex> lock_while_running();

  World& world_;
  ThreadRoster roster_;
  std::mutex mutex_;
  std::condition_variable resumed_;
  std::vector<Thread*> threads_;  // Fixed while there is a stopper.
  Thread* stopper_ = nullptr;
  bool is_closing_ = false;
  bool threads_fence_ = false;  // Since the system has refused a process-wide barrier.
};

}  // namespace hunch::vm
