#include "vm/interop/trail_bytes.h"

#include "gc/heap.h"
#include "vm/loader/world.h"
#include "vm/objects/identity_hash.h"

namespace hunch::vm {

void TrailBytes::add(Object* string, uint8_t byte) {
  const std::lock_guard lock(mutex_);
  if (by_hash_.size() >= next_sweep_) {
    std::erase_if(by_hash_, [&](const auto& entry) {
      const bool is_dead = entry.second.string->target == nullptr;
      if (is_dead) world_.heap->free_handle(entry.second.string);
      return is_dead;
    });
    next_sweep_ = 64 + 2 * by_hash_.size();
  }
  by_hash_.emplace(identity_hash(string), Entry{world_.heap->new_handle(gc::HandleKind::WeakTracking, string), byte});
}

std::optional<uint8_t> TrailBytes::find(Object* string) {
  const std::lock_guard lock(mutex_);
  if (by_hash_.empty()) return std::nullopt;
  for (auto [entry, last] = by_hash_.equal_range(identity_hash(string)); entry != last; ++entry) {
    if (entry->second.string->target == string) return entry->second.byte;
  }
  return std::nullopt;
}

}  // namespace hunch::vm
