#pragma once

#include <array>
#include <cstddef>

namespace hunch::gc {

// A short queue, in which work waits while its memory is prefetched. A trace then has many cache misses under way at
// once, and not one after another.
template <typename T, size_t capacity>
class DelayLine {
 public:
  bool empty() const { return pushed_ == popped_; }
  bool is_full() const { return pushed_ - popped_ == capacity; }
  void push(T item) { items_[pushed_++ % capacity] = item; }
  T pop() { return items_[popped_++ % capacity]; }

 private:
  std::array<T, capacity> items_;
  size_t pushed_ = 0;
  size_t popped_ = 0;
};

}  // namespace hunch::gc
