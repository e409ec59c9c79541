#include "vm/managed_threads/thread_roster.h"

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
  count_changed_.notify_all();
}

void ThreadRoster::wait_for_foreground_count(int count) {
  const NativeScope blocking;
  std::unique_lock lock(mutex_);
  count_changed_.wait(lock, [&] { return foreground_count_ <= count; });
}

void ThreadRoster::count_own_threads(int change) {
  const std::lock_guard lock(mutex_);
  own_count_ += change;
  count_changed_.notify_all();
}

bool ThreadRoster::wait_for_own_threads(std::chrono::milliseconds timeout) {
  std::unique_lock lock(mutex_);
  return count_changed_.wait_for(lock, timeout, [&] { return own_count_ == 0; });
}

void ThreadRoster::add_thread_of(const LoadContext* owner) {
  if (owner == nullptr) return;
  const std::lock_guard lock(mutex_);
  owners_.insert(owner);
}

void ThreadRoster::remove_thread_of(const LoadContext* owner) {
  if (owner == nullptr) return;
  const std::lock_guard lock(mutex_);
  owners_.extract(owner);
}

bool ThreadRoster::has_thread_of(const LoadContext& owner) {
  const std::lock_guard lock(mutex_);
  return owners_.contains(&owner);
}

void ThreadRoster::keep(std::shared_ptr<ManagedThread> record) {
  const std::lock_guard lock(mutex_);
  kept_.insert(std::move(record));
}

void ThreadRoster::drop(const std::shared_ptr<ManagedThread>& record) {
  const std::lock_guard lock(mutex_);
  kept_.erase(record);
}

}  // namespace hunch::vm
