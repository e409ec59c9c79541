#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "base/function_ref.h"
#include "vm/threads/thread.h"

namespace hunch::vm {

// The threads of one world, and the means to stop them all.
class ThreadRegistry {
 public:
  explicit ThreadRegistry(World& world);
  ~ThreadRegistry();

  // Attaches the calling thread, in native mode, or returns it as it is if it is attached already. The first thread to
  // attach is the main one, with id 1. A thread that exits while attached is detached then.
  Thread& attach();

  // The calling thread is attached and has no managed frames.
  void detach();

  // Returns once every other thread is in native mode and bound to stay there. The caller is in managed mode.
  void stop_others();
  void resume_others();

  // The world is stopped.
  void for_each_thread(FunctionRef<void(Thread&)> visit) const;

  // Blocks until the caller is the only foreground thread, as the end of Main does. Either mode.
  void wait_for_foreground_threads();

 private:
  friend class Thread;

  void wait_until_resumed();

  World& world_;
  std::mutex mutex_;
  std::condition_variable resumed_;
  std::vector<Thread*> threads_;
  Thread* stopper_ = nullptr;
};

}  // namespace hunch::vm
