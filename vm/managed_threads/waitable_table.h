#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "gc/object_model.h"
#include "vm/managed_threads/waitable.h"

namespace hunch::vm {

// What it does to a named mutex when its owner closes the last handle.
enum class LastHandle : bool { Abandons, KeepsHeld };

// The handles and names by which a program knows waitable objects.
class WaitableTable {
 public:
  // Handles are never zero, and are not reused.
  intptr_t open(std::shared_ptr<Waitable> object);
  bool close(intptr_t handle, LastHandle last = LastHandle::Abandons);
  std::shared_ptr<Waitable> find(intptr_t handle);  // Null if it is not open.

  // Returns null, or throws, as SharedMutex::open does. The flag says whether the mutex was made just now.
  std::pair<std::shared_ptr<Waitable>, bool> named_mutex(const SharedMutex::Name& name, SharedMutex::Opening opening);

 private:
  // Successive handles fall in different shards, whichever thread opens them. No other lock is taken under a shard's.
  struct alignas(gc::cache_line_size) Shard {
    std::mutex mutex;
    std::unordered_map<intptr_t, std::shared_ptr<Waitable>> objects;
  };

  Shard& shard_of(intptr_t handle) { return shards_[static_cast<uintptr_t>(handle) % shards_.size()]; }

  std::array<Shard, 64> shards_;
  std::atomic<intptr_t> last_handle_ = 0;

  // Taken in native mode, and only to look a name up, which also locks a folder that all processes share.
  std::mutex naming_mutex_;
  std::map<SharedMutex::Name, std::weak_ptr<Waitable>> named_mutexes_;
};

}  // namespace hunch::vm
