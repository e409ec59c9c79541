#pragma once

#include <cstdint>
#include <memory>

#include "vm/managed_threads/thread_roster.h"
#include "vm/threads/suspension.h"
#include "vm/threads/thread.h"

namespace hunch::vm {

class ManagedThread;

// Attaches native threads to a world, and detaches them.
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

  // Has each thread that the program has started, or starts, stop if it runs that context's code. Null ends this.
  void bar_from_started_threads(const LoadContext* context);

  // Whether any thread is in a HostCall.
  bool has_host_calls();

  // Blocks until the caller is the only foreground thread, as the end of Main does. Either mode.
  void wait_for_foreground_threads();

  ThreadRoster& roster() { return roster_; }

 private:
  enum class Origin : uint8_t { Guest, Runtime, Program };

  static void detach_at_exit(void*);

  std::shared_ptr<ManagedThread> adopt_calling_thread();
  Thread& add(std::shared_ptr<ManagedThread> identity, Origin origin);
  void remove(Thread& thread);

  World& world_;
  ThreadRoster roster_;
  Suspension suspension_;
  std::atomic<bool> is_closing_ = false;
  std::atomic<const LoadContext*> barred_ = nullptr;
};

}  // namespace hunch::vm
