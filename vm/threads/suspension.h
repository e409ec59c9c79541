#pragma once

#include <condition_variable>
#include <mutex>
#include <vector>

#include "base/function_ref.h"
#include "vm/threads/step_cells.h"

namespace hunch::vm {

class Thread;

// The threads of one world, and the means to bring them all to a safepoint.
class Suspension {
 public:
  Suspension();

  // Each waits while the world is stopped, and calls `meanwhile` before it can be stopped again.
  void add(Thread& thread, FunctionRef<void()> meanwhile);
  void remove(Thread& thread, FunctionRef<void()> meanwhile);

  // Returns once every other thread is in native mode and bound to stay there. The caller is in managed mode.
  void stop_others();
  void resume_others();

  // The world is stopped.
  void for_each_thread(FunctionRef<void(Thread&)> visit) const;

  // The threads run on, but none attaches or detaches. Any thread, in either mode; `visit` must not block.
  void for_each_running_thread(FunctionRef<void(Thread&)> visit);

  // Has every thread execute a full memory barrier before it next runs managed code. Managed mode.
  void flush_all_processors();

  // For every thread, those that attach later too. With `wants_polls`, each poll calls the debugger as well.
  void arm_for_debugger(const StepCells& cells, bool wants_polls);

 private:
  friend class Thread;

  void order_mode_switches();
  void arm(Thread& thread) const;
  void wait_until_resumed(Thread& thread);
  std::unique_lock<std::mutex> lock_while_running();

  std::mutex mutex_;
  std::condition_variable resumed_;
  std::vector<Thread*> threads_;  // Fixed while there is a stopper.
  Thread* stopper_ = nullptr;
  bool threads_fence_ = false;  // Since the system has refused a process-wide barrier.
  bool debugger_wants_polls_ = false;
  StepCells armed_cells_;
};

}  // namespace hunch::vm
