#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "gc/object_model.h"

namespace hunch::gc {

// Several of something, each with a lock, so that threads seldom meet. Each thread keeps to one.
template <typename T>
class Sharded {
 public:
  struct alignas(cache_line_size) Shard : T {
    std::mutex mutex;
  };

  Shard& of_this_thread() {
    static std::atomic<unsigned> threads_seen;
    static thread_local const unsigned number = threads_seen++;
    return shards_[number % shards_.size()];
  }

  auto begin() { return shards_.begin(); }
  auto end() { return shards_.end(); }

 private:
  std::array<Shard, 32> shards_;
};

}  // namespace hunch::gc
