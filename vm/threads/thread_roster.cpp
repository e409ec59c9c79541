#include "vm/threads/thread_roster.h"

#include "vm/failure.h"
#include "vm/threads/thread.h"

namespace hunch::vm {

uint32_t ThreadRoster::take_id() {
  const std::lock_guard lock(mutex_);
  if (!returned_ids_.empty()) return returned_ids_.extract(returned_ids_.begin()).value();
  if (next_id_ >> id_bits != 0) fail(FailureKind::OutOfMemory, "There are too many Thread objects.");
  return next_id_++;
}

void ThreadRoster::return_id(uint32_t id) {
  const std::lock_guard lock(mutex_);
  returned_ids_.insert(id);
}

void ThreadRoster::count_foreground_threads(int change) {
  const std::lock_guard lock(mutex_);
  foreground_count_ += change;
  foreground_changed_.notify_all();
}

void ThreadRoster::wait_for_foreground_count(int count) {
  const NativeScope blocking;
  std::unique_lock lock(mutex_);
  foreground_changed_.wait(lock, [&] { return foreground_count_ <= count; });
}

}  // namespace hunch::vm
