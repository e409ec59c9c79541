#include "vm/managed_threads/waitable_table.h"

#include <utility>

#include "vm/threads/thread.h"

namespace hunch::vm {

intptr_t WaitableTable::open(std::shared_ptr<Waitable> object) {
  const intptr_t handle = last_handle_.fetch_add(1, std::memory_order_relaxed) + 1;
  Shard& shard = shard_of(handle);
  const std::lock_guard lock(shard.mutex);
  Waitable& opened = *shard.objects.emplace(handle, std::move(object)).first->second;
  if (opened.shared) ++opened.handle_count;
  return handle;
}

bool WaitableTable::close(intptr_t handle, LastHandle last) {
  Shard& shard = shard_of(handle);
  std::unique_lock lock(shard.mutex);
  const auto entry = shard.objects.extract(handle);
  lock.unlock();
  if (entry.empty()) return false;
  Waitable& object = *entry.mapped();
  if (object.shared && --object.handle_count == 0 && last == LastHandle::Abandons)
    object.abandon(ManagedThread::current());
  return true;
}

std::shared_ptr<Waitable> WaitableTable::find(intptr_t handle) {
  Shard& shard = shard_of(handle);
  const std::lock_guard lock(shard.mutex);
  const auto entry = shard.objects.find(handle);
  return entry != shard.objects.end() ? entry->second : nullptr;
}

std::pair<std::shared_ptr<Waitable>, bool> WaitableTable::named_mutex(const SharedMutex::Name& name,
                                                                      SharedMutex::Opening opening) {
  const NativeScope blocking;
  const std::lock_guard naming(naming_mutex_);
  std::erase_if(named_mutexes_, [](const auto& entry) { return entry.second.expired(); });
  if (std::shared_ptr<Waitable> known = named_mutexes_[name].lock()) return {known, false};

  std::unique_ptr<SharedMutex> shared = SharedMutex::open(name, opening);
  if (!shared) return {};
  const bool is_new = shared->is_new();
  const std::shared_ptr<Waitable> mutex =
      Waitable::named_mutex(std::move(shared), is_new && opening == SharedMutex::Opening::CreateLocked);
  named_mutexes_[name] = mutex;
  return {mutex, is_new};
}

}  // namespace hunch::vm
