#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <vector>

#include "gc/heap.h"
#include "gc/spaces/nursery.h"
#include "gc/work/sharded.h"

namespace hunch::gc {

struct Finalizable {
  Address object;
  Finalization finalization;
};

// The objects that have something to be done when they die. The heap's mutex guards all but `add`.
class Finalizables {
 public:
  // Any thread may call it, and takes only its shard's lock.
  void add(Finalizable entry);

  // Sorts what has been added into the lists below.
  void gather(const Nursery& nursery);

  // Moves the entries of young objects from `old` to `young`.
  void sort_out_young(const Nursery& nursery);

  // Roughly how many are young, gathered or not.
  size_t young_count() const { return young.size() + added_count_.load(std::memory_order_relaxed); }

  size_t ready_count() const { return ready[0].size() + ready[1].size(); }

  std::vector<Finalizable> young;
  std::vector<Finalizable> old;
  std::array<std::deque<Address>, 2> ready;  // Those that have died: ordinary ones, then critical ones.

 private:
  struct Added {
    std::vector<Finalizable> entries;
  };

  Sharded<Added> shards_;
  std::atomic<size_t> added_count_ = 0;
};

}  // namespace hunch::gc
