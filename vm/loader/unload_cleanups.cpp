#include "vm/loader/unload_cleanups.h"

#include <algorithm>
#include <vector>

namespace hunch::vm {

void UnloadCleanups::add(Cleanup cleanup) {
  const std::lock_guard lock(mutex_);
  cleanups_.push_back(std::move(cleanup));
}

void UnloadCleanups::run_due(FunctionRef<bool(const LoadContext&)> is_being_freed) {
  const auto goes = [&](const LoadContext* context) { return context != nullptr && is_being_freed(*context); };
  std::unique_lock lock(mutex_);
  std::erase_if(cleanups_, [&](const Cleanup& cleanup) { return goes(cleanup.holder); });
  const auto due = std::ranges::partition(cleanups_, [&](const Cleanup& cleanup) { return !goes(cleanup.context); });
  const std::vector<Cleanup> taken(std::make_move_iterator(due.begin()), std::make_move_iterator(due.end()));
  cleanups_.erase(due.begin(), due.end());
  lock.unlock();
  for (const Cleanup& cleanup : taken) cleanup.run();
}

}  // namespace hunch::vm
