#include "gc/handle_table.h"

namespace hunch::gc {

void HandleTable::add_chunk() {
  if (chunks_.size() % chunks_per_slab == 0) slabs_.push_back(std::make_unique_for_overwrite<Chunk[]>(chunks_per_slab));
  Chunk* chunk = &slabs_.back()[chunks_.size() % chunks_per_slab];
  chunks_.push_back(chunk);
  chunk->is_dirty = false;
  chunk->used = 0;
  for (auto handle = chunk->handles.rbegin(); handle != chunk->handles.rend(); ++handle) {
    *handle = {nullptr, free_, HandleKind::Free};
    free_ = &*handle;
  }
}

}  // namespace hunch::gc
