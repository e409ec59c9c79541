#pragma once

#include <algorithm>
#include <cstdint>

#include "base/arena.h"

namespace hunch {

// A growable array of trivial items for records that live in an arena.
template <typename T>
class ArenaVector {
 public:
  using value_type = T;

  void push_back(Arena& arena, T item) {
    if (size_ == capacity_) {
      capacity_ = std::max(capacity_ * 2, 2U);
      T* larger = arena.array<T>(capacity_).data();
      std::copy_n(items_, size_, larger);
      items_ = larger;
    }
    items_[size_++] = item;
  }
  void erase(size_t index) {
    std::copy(items_ + index + 1, items_ + size_, items_ + index);
    size_--;
  }
  void clear() { size_ = 0; }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](size_t index) const { return items_[index]; }
  T* begin() const { return items_; }
  T* end() const { return items_ + size_; }

 private:
  T* items_ = nullptr;
  uint32_t size_ = 0;
  uint32_t capacity_ = 0;
};

}  // namespace hunch
