#include "gc/handle_table.h"

namespace hunch::gc {

void HandleTable::add_chunk() {
  if (chunks_.size() % chunks_per_slab == 0) slabs_.push_back(std::make_unique_for_overwrite<Chunk[]>(chunks_per_slab));
  Chunk* chunk = chunks_.emplace_back(&slabs_.back()[chunks_.size() % chunks_per_slab]);
  chunk->is_dirty = false;
  for (auto handle = chunk->handles.rbegin(); handle != chunk->handles.rend(); ++handle) {
    *handle = {nullptr, free_, HandleKind::Free};
    free_ = &*handle;
  }
}

}  // namespace hunch::gc
