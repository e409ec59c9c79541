#include "gc/work/background_thread.h"

#include <pthread.h>

#include <system_error>

#include "base/memory_reserve.h"

namespace hunch::gc {

void BackgroundThread::wake() {
  const std::lock_guard lock(mutex_);
  is_woken_ = true;
  changed_.notify_one();
  if (thread_.joinable() || is_stopping_) return;
  try {
    thread_ = std::thread([this] { run(); });
  } catch (const std::system_error&) {
    return;  // The process has no thread to spare, so the pauses do all the work.
  }
}

void BackgroundThread::stop() {
  std::unique_lock lock(mutex_);
  is_stopping_ = true;
  std::thread thread = std::move(thread_);
  changed_.notify_one();
  lock.unlock();
  if (thread.joinable()) thread.join();
}

void BackgroundThread::run() try {
  const MemoryReserveScope cannot_fail;
  pthread_setname_np(pthread_self(), "hunch-collector");
  const auto is_called = [this] { return is_woken_ || is_stopping_; };
  for (std::unique_lock lock(mutex_); !is_stopping_;) {
    is_woken_ = false;
    lock.unlock();
    const Clock::time_point next = step_();
    // A thread of the program that wants this processor then waits for one step, and not for a whole time slice.
    if (next == at_once) std::this_thread::yield();
    lock.lock();
    if (next == when_woken) {
      changed_.wait(lock, is_called);
    } else if (next != at_once) {
      changed_.wait_until(lock, next, is_called);
    }
  }
} catch (const std::bad_alloc&) {
  die_for_lack_of_memory();
}

}  // namespace hunch::gc
