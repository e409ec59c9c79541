#pragma once

#include <vector>

#include "base/arena.h"

namespace hunch {

// Lets a standard container take its memory from an arena, which must outlive it. That memory is likelier to be cached
// than malloc's.
template <typename T>
class ArenaAllocator {
 public:
  using value_type = T;

  ArenaAllocator(Arena& arena) : arena_(&arena) {}  // NOLINT(google-explicit-constructor)

  T* allocate(size_t count) const { return static_cast<T*>(arena_->allocate(sizeof(T[1]) * count, alignof(T))); }
  void deallocate(T* /*items*/, size_t /*count*/) const {}

  bool operator==(const ArenaAllocator&) const = default;

 private:
  Arena* arena_;
};

template <typename T>
using ScratchVector = std::vector<T, ArenaAllocator<T>>;

}  // namespace hunch
