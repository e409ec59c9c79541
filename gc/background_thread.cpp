#include "gc/background_thread.h"

#include <pthread.h>

#include <system_error>

#include "base/memory_reserve.h"
#include "gc/marker.h"
#include "gc/tuning.h"

namespace hunch::gc {

void BackgroundThread::dismiss() {
  is_dismissed_ = true;
  const std::lock_guard lock(mutex_);
  marker_ = nullptr;
  alarm_.reset();
  is_dismissed_ = is_done_ = false;
}

void BackgroundThread::drain(Marker& marker) {
  const std::lock_guard lock(mutex_);
  marker_ = &marker;
  wake();
}

void BackgroundThread::wait_until(Clock::time_point time) {
  const std::lock_guard lock(mutex_);
  alarm_ = time;
  wake();
}

void BackgroundThread::stop() {
  is_stopping_ = true;
  std::unique_lock lock(mutex_);
  std::thread thread = std::move(thread_);
  changed_.notify_one();
  lock.unlock();
  if (thread.joinable()) thread.join();
}

void BackgroundThread::wake() {
  changed_.notify_one();
  if (thread_.joinable() || is_stopping_) return;
  try {
    thread_ = std::thread([this] { run(); });
  } catch (const std::system_error&) {
    return;  // The process has no thread to spare, so the pauses do all the marking.
  }
}

void BackgroundThread::run() try {
  const MemoryReserveScope cannot_fail;
  pthread_setname_np(pthread_self(), "hunch-collector");
  std::unique_lock lock(mutex_);
  while (!is_stopping_) {
    if (is_dismissed_ || (marker_ == nullptr && !alarm_)) {
      changed_.wait(lock);
    } else if (marker_ != nullptr ? marker_->drain(tuning::background_step_size) : Clock::now() >= *alarm_) {
      marker_ = nullptr;
      alarm_.reset();
      is_done_ = true;
      lock.unlock();
      mutator_.collection_became_due();
      lock.lock();
    } else if (marker_ == nullptr) {
      changed_.wait_until(lock, Clock::time_point(*alarm_));
    }
  }
} catch (const std::bad_alloc&) {
  die_for_lack_of_memory();
}

}  // namespace hunch::gc
