#include "gc/spaces/handle_table.h"

namespace hunch::gc {

Handle* HandleTable::add(HandleKind kind, void* target, void* dependent) {
  Shard& shard = shards_.of_this_thread();
  const std::lock_guard lock(shard.mutex);
  if (shard.free == nullptr) add_chunk(shard);
  Handle* handle = shard.free;
  shard.free = static_cast<Handle*>(handle->dependent);
  *handle = {target, dependent, kind};
  handle->record_store();
  ++chunk_of(handle).used;
  ++shard.used;
  return handle;
}

void HandleTable::remove(Handle* handle) {
  const std::lock_guard lock(chunk_of(handle).shard->mutex);
  remove_locked(handle);
}

void HandleTable::remove_locked(Handle* handle) {
  if (handle->kind == HandleKind::Free) return;  // A program can free a copy of a GCHandle that it has freed.
  Shard& shard = *chunk_of(handle).shard;
  *handle = {nullptr, shard.free, HandleKind::Free};
  shard.free = handle;
  --chunk_of(handle).used;
  --shard.used;
}

void HandleTable::lock() {
  for (Shard& shard : shards_) shard.mutex.lock();
}

void HandleTable::unlock() {
  for (Shard& shard : shards_) shard.mutex.unlock();
}

size_t HandleTable::count() {
  size_t count = 0;
  for (const Shard& shard : shards_) count += shard.used;
  return count;
}

void HandleTable::add_chunk(Shard& shard) {
  constexpr size_t chunks_per_slab = 16;
  if (shard.chunks.size() == shard.slabs.size() * chunks_per_slab)
    shard.slabs.push_back(std::make_unique_for_overwrite<Chunk[]>(chunks_per_slab));
  Chunk* chunk = &shard.slabs.back()[shard.chunks.size() % chunks_per_slab];
  shard.chunks.push_back(chunk);
  chunk->is_dirty = false;
  chunk->used = 0;
  chunk->shard = &shard;
  for (auto handle = chunk->handles.rbegin(); handle != chunk->handles.rend(); ++handle) {
    *handle = {nullptr, shard.free, HandleKind::Free};
    shard.free = &*handle;
  }
}

}  // namespace hunch::gc
