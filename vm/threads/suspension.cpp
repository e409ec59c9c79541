// Stopping the world is a handshake over two words of each thread. The thread stores its mode and then loads
// `poll_requested`; the stopper stores `poll_requested` and then loads the mode. One of them must see the other's
// store, which takes a fence on both sides. The thread's would cost every P/Invoke, so the stopper has the kernel run
// it. Where a sandbox forbids that, each thread keeps a request that sends it down the slow path, which has the fence.

#include "vm/threads/suspension.h"

#include <algorithm>
#include <thread>

#include "base/os_code.h"
#include "base/os_processor.h"
#include "vm/threads/thread_details.h"
#include "vm/threads/unseen_order.h"
#include "vm/tuning.h"

namespace hunch::vm {
namespace {

void change_requests(Thread& thread, uint32_t added, uint32_t removed) {
  const std::lock_guard lock(thread.details().poll_mutex);
  thread.change_poll_requests(added, removed);
}

// A thread that leaves for native code tells nobody, so the stopper can only watch.
void wait_for_native_mode(const Thread& thread) {
  for (int turn = 0; thread.mode.load(std::memory_order_acquire) != Thread::native_mode;) {
    if (turn >= tuning::safepoint_spins + tuning::safepoint_yields) {
      std::this_thread::sleep_for(tuning::safepoint_sleep);
    } else if (turn++ >= tuning::safepoint_spins) {
      std::this_thread::yield();
    } else {
      os::pause_processor();
    }
  }
}

}  // namespace

// Registering takes milliseconds once the process has a second thread.
Suspension::Suspension() { os::register_for_barriers(); }

std::unique_lock<std::mutex> Suspension::lock_while_running() {
  std::unique_lock lock(mutex_);
  resumed_.wait(lock, [&] { return stopper_ == nullptr; });
  return lock;
}

void Suspension::add(Thread& thread, FunctionRef<void()> meanwhile) {
  const auto lock = lock_while_running();
  threads_.push_back(&thread);
  if (threads_fence_) change_requests(thread, Thread::fence_request, 0);
  if (armed_cells_.any()) arm(thread);
  meanwhile();
}

void Suspension::remove(Thread& thread, FunctionRef<void()> meanwhile) {
  const auto lock = lock_while_running();
  std::erase(threads_, &thread);
  meanwhile();
}

void Suspension::order_mode_switches() {
  if (threads_fence_) return std::atomic_thread_fence(std::memory_order_seq_cst);
  if (os::flush_all_processors()) return;
  threads_fence_ = true;
  for (Thread* thread : threads_) change_requests(*thread, Thread::fence_request, 0);
  // A switch that came before the request has no fence, but no store stays in a processor's buffer for this long.
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

void Suspension::flush_all_processors() {
  if (os::flush_all_processors()) return;
  stop_others();
  resume_others();
}

void Suspension::arm(Thread& thread) const {
  for (uint32_t cell = 0; cell < step_cell_count; cell++) thread.armed_step_cells[cell] = armed_cells_[cell];
  const uint32_t wanted = debugger_wants_polls_ ? Thread::debugger_request : 0;
  change_requests(thread, wanted, Thread::debugger_request & ~wanted);
}

void Suspension::arm_for_debugger(const StepCells& cells, bool wants_polls) {
  const std::lock_guard lock(mutex_);
  armed_cells_ = cells;
  debugger_wants_polls_ = wants_polls;
  for (Thread* thread : threads_) arm(*thread);
}

void Suspension::stop_others() {
  Thread& self = Thread::current();
  self.enter_native_mode();  // Another thread may get there first.
  {
    const auto lock = lock_while_running();
    self.mode.store(Thread::managed_mode, std::memory_order_relaxed);
    stopper_ = &self;
  }
  if (threads_.size() == 1) return;
  for (Thread* thread : threads_) {
    if (thread != &self) change_requests(*thread, Thread::stop_request, 0);
  }
  order_mode_switches();
  for (const Thread* thread : threads_) {
    if (thread != &self) wait_for_native_mode(*thread);
  }
  come_from_managed_code();  // Machine code switches mode too.
}

void Suspension::resume_others() {
  go_to_managed_code();
  {
    const std::lock_guard lock(mutex_);
    for (Thread* thread : threads_) change_requests(*thread, 0, Thread::stop_request);
    stopper_ = nullptr;
  }
  resumed_.notify_all();
}

void Suspension::wait_until_resumed(Thread& thread) {
  thread.enter_native_mode();
  const auto lock = lock_while_running();
  thread.mode.store(Thread::managed_mode, std::memory_order_relaxed);
}

void Suspension::for_each_thread(FunctionRef<void(Thread&)> visit) const {
  for (Thread* thread : threads_) visit(*thread);
}

void Suspension::for_each_running_thread(FunctionRef<void(Thread&)> visit) {
  const std::lock_guard lock(mutex_);
  for_each_thread(visit);
}

}  // namespace hunch::vm
