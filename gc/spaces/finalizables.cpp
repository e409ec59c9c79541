#include "gc/spaces/finalizables.h"

namespace hunch::gc {

void Finalizables::add(Finalizable entry) {
  constexpr size_t counted_together = 64;
  auto& shard = shards_.of_this_thread();
  const std::lock_guard lock(shard.mutex);
  shard.entries.push_back(entry);
  if (shard.entries.size() % counted_together == 0) added_count_ += counted_together;
}

void Finalizables::gather(const Nursery& nursery) {
  for (auto& shard : shards_) {
    const std::lock_guard lock(shard.mutex);
    for (const Finalizable& entry : shard.entries) (nursery.is_young(entry.object) ? young : old).push_back(entry);
    shard.entries.clear();
  }
  added_count_ = 0;
}

void Finalizables::sort_out_young(const Nursery& nursery) {
  std::erase_if(old, [&](const Finalizable& entry) {
    if (!nursery.is_young(entry.object)) return false;
    young.push_back(entry);
    return true;
  });
}

}  // namespace hunch::gc
