#pragma once

#include <array>
#include <memory>
#include <vector>

#include "gc/heap.h"

namespace hunch::gc {

// Every handle, at an address that never changes. Not thread-safe.
class HandleTable {
 public:
  Handle* add(HandleKind kind, void* target, void* dependent) {
    if (free_ == nullptr) add_chunk();
    Handle* handle = free_;
    free_ = static_cast<Handle*>(handle->dependent);
    *handle = {target, dependent, kind};
    handle->record_store();
    ++chunk_of(handle).used;
    return handle;
  }

  void remove(Handle* handle) {
    if (handle->kind == HandleKind::Free) return;  // A program can free a copy of a GCHandle that it has freed.
    *handle = {nullptr, free_, HandleKind::Free};
    free_ = handle;
    --chunk_of(handle).used;
  }

  template <typename Visit>
  void for_each(Visit&& visit) {
    for (const auto& chunk : chunks_) chunk->for_each(visit);
  }

  // The dirty chunks are the handles' remembered set. Visits at least the handles that refer to young objects. `visit`
  // returns whether its handle does.
  template <typename Visit>
  void for_each_remembered(Visit&& visit) {
    for (const auto& chunk : chunks_) {
      if (!chunk->is_dirty) continue;
      bool refers_to_young = false;
      chunk->for_each([&](Handle& handle) { refers_to_young |= visit(handle); });
      chunk->is_dirty = refers_to_young;
    }
  }

 private:
  struct Chunk {
    template <typename Visit>
    void for_each(Visit&& visit) {
      if (used == 0) return;
      for (Handle& handle : handles) {
        if (handle.kind != HandleKind::Free) visit(handle);
      }
    }

    alignas(Handle::chunk_size) bool is_dirty;  // First, where Handle::record_store finds it.
    uint32_t used;
    std::array<Handle, Handle::chunk_size / sizeof(Handle) - 1> handles;
  };
  static_assert(sizeof(Chunk) == Handle::chunk_size);

  static Chunk& chunk_of(Handle* handle) {
    return *reinterpret_cast<Chunk*>(reinterpret_cast<uintptr_t>(handle) & ~(Handle::chunk_size - 1));
  }

  void add_chunk();

  // Chunks come several at a time, because aligning one alone would waste as much again.
  static constexpr size_t chunks_per_slab = 16;
  std::vector<std::unique_ptr<Chunk[]>> slabs_;
  std::vector<Chunk*> chunks_;
  Handle* free_ = nullptr;  // Linked through `dependent`.
};

}  // namespace hunch::gc
