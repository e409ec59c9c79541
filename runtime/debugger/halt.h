#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>

#include "base/function_ref.h"

namespace hunch::vm {
class World;
}

namespace hunch::runtime::debugger {

// Keeps the program's threads waiting while it is stopped, and has them run the debugger's jobs meanwhile.
//
// Unlike a collection, it does not stop the world. A thread waits only once it comes to a step point, a poll or the end
// of a wait, and only if the program has a frame on it. So the class library's own threads go on serving what an
// evaluation asks of them, and the collector runs as usual.
class Halt {
 public:
  enum class Jobs : bool { Refused, Taken };

  explicit Halt(vm::World& world) : world_(world) {}

  bool is_on() const { return is_on_; }
  bool begin();  // False if it had begun already.
  void end();

  // The calling thread waits for the end, if there is a halt, and calls `once_waiting` first. Returns whether it did.
  // To take jobs it must be where managed code may be called.
  bool wait(Jobs jobs, FunctionRef<void()> once_waiting);
  bool is_waiting(uint32_t thread_id) const;

  // Runs `job` in managed mode on that thread, so that it sees the thread's statics and owns its locks, or else on a
  // new one. Returns false once `gives_up`, and then for every job until that one has ended. One thread at a time.
  bool run(uint32_t thread_id, std::function<void()> job, FunctionRef<bool()> gives_up);

 private:
  void run_job(std::unique_lock<std::mutex>& lock);
  void stand_in();

  vm::World& world_;
  std::atomic<bool> is_on_ = false;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::map<uint32_t, Jobs> waiting_;
  std::function<void()> job_;
  uint32_t runner_id_ = 0;  // The thread that is to start it.
  bool is_job_running_ = false;
};

}  // namespace hunch::runtime::debugger
