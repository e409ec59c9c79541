#pragma once

#include <array>
#include <memory>
#include <vector>

#include "gc/handle.h"
#include "gc/work/sharded.h"

namespace hunch::gc {

// Every handle, at an address that never changes. Any thread may add or remove one, and it takes only its shard's lock.
class HandleTable {
 public:
  Handle* add(HandleKind kind, void* target, void* dependent);
  void remove(Handle* handle);

  // The functions below need all the locks, which these take.
  void lock();
  void unlock();

  static void remove_locked(Handle* handle);
  size_t count();

  template <typename Visit>
  void for_each(Visit&& visit) {
    for_each_chunk([&](Chunk& chunk) { chunk.for_each(visit); });
  }

  // The dirty chunks are the handles' remembered set. Visits at least the handles that refer to young objects. `visit`
  // returns whether its handle does.
  template <typename Visit>
  void for_each_remembered(Visit&& visit) {
    for_each_chunk([&](Chunk& chunk) {
      if (!chunk.is_dirty) return;
      bool refers_to_young = false;
      chunk.for_each([&](Handle& handle) { refers_to_young |= visit(handle); });
      chunk.is_dirty = refers_to_young;
    });
  }

 private:
  struct Chunk;

  struct Pool {
    std::vector<std::unique_ptr<Chunk[]>> slabs;  // Aligning one chunk alone would waste as much again.
    std::vector<Chunk*> chunks;
    Handle* free = nullptr;  // Linked through `dependent`.
    size_t used = 0;
  };
  using Shard = Sharded<Pool>::Shard;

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
    Shard* shard;
    std::array<Handle, Handle::chunk_size / sizeof(Handle) - 1> handles;
  };
  static_assert(sizeof(Chunk) == Handle::chunk_size);

  static Chunk& chunk_of(Handle* handle) {
    return *reinterpret_cast<Chunk*>(reinterpret_cast<uintptr_t>(handle) & ~(Handle::chunk_size - 1));
  }

  template <typename Visit>
  void for_each_chunk(Visit&& visit) {
    for (const Shard& shard : shards_) {
      for (Chunk* chunk : shard.chunks) visit(*chunk);
    }
  }

  static void add_chunk(Shard& shard);

  Sharded<Pool> shards_;
};

}  // namespace hunch::gc
