#pragma once

#include <pthread.h>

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
  ~ThreadRegistry();

  // Attaches the calling thread, in native mode, or returns it as it is if it is attached already. The first thread to
  // attach is the main one, with id 1. A thread that exits while attached is detached then.
  Thread& attach();

  // Attaches the calling thread as the one that `identity` was started for.
  Thread& attach(std::shared_ptr<ManagedThread> identity);

  // The calling thread is attached and has no managed frames.
  void detach();

  // Returns once every other thread is in native mode and bound to stay there. The caller is in managed mode.
  void stop_others();
  void resume_others();

  // The world is stopped.
  void for_each_thread(FunctionRef<void(Thread&)> visit) const;

  // Blocks until the caller is the only foreground thread, as the end of Main does. Either mode.
  void wait_for_foreground_threads();

  ThreadRoster& roster() { return roster_; }

 private:
  friend class Thread;

  void detach(Thread& thread);
  void wait_until_resumed(Thread& thread);
  std::unique_lock<std::mutex> lock_while_running();

  World& world_;
  ThreadRoster roster_;
  pthread_key_t exit_key_{};  // Its destructor detaches a thread that exits.
  std::mutex mutex_;
  std::condition_variable resumed_;
  std::vector<Thread*> threads_;  // Fixed while there is a stopper.
  Thread* stopper_ = nullptr;
};

// Makes every thread of the process execute a full memory barrier.
void flush_all_processors();

}  // namespace hunch::vm
