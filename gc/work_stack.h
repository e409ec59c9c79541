#pragma once

#include <cstddef>
#include <vector>

namespace hunch::gc {

// What a trace has yet to visit. Unlike a vector's, its `push` is small enough to inline into every scanning loop.
template <typename T>
class WorkStack {
 public:
  bool empty() const { return top_ == items_.data(); }
  T pop() { return *--top_; }

  [[gnu::always_inline]] void push(T item) {
    if (top_ == end_) [[unlikely]]
      grow();
    *top_++ = item;
  }

 private:
  [[gnu::noinline]] void grow() {
    const size_t count = items_.size();
    items_.resize(count * 2 + 256);
    top_ = items_.data() + count;
    end_ = items_.data() + items_.size();
  }

  std::vector<T> items_;
  T* top_ = nullptr;
  T* end_ = nullptr;
};

}  // namespace hunch::gc
