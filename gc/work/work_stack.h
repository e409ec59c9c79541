#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <deque>
#include <memory>
#include <utility>

namespace hunch::gc {

// What a trace has yet to visit. It is a chain of packets, so it grows without copying, and a packet can pass to
// another worker. Its `push` is small enough to inline into every scanning loop.
template <typename T>
class WorkStack {
 public:
  struct Packet {
    size_t size;
    std::array<T, 1023> items;
  };

  WorkStack() { enter(std::make_unique_for_overwrite<Packet>(), 0); }

  bool empty() const { return top_ == bottom_ && !has_more_; }

  [[gnu::always_inline]] T pop() {
    if (top_ == bottom_) [[unlikely]]
      step_down();
    return *--top_;
  }

  [[gnu::always_inline]] void push(T item) {
    if (top_ == end_) [[unlikely]]
      step_up();
    *top_++ = item;
  }

  // Handing over fewer items would cost more than visiting them.
  bool can_spare() const { return has_more_ || top_ - bottom_ >= 4; }

  // Takes the oldest items, which in a depth-first trace lead to the most work. The stack is not empty.
  std::unique_ptr<Packet> split() {
    if (has_more_) {
      std::unique_ptr<Packet> oldest = std::move(below_.front());
      below_.pop_front();
      has_more_ = !below_.empty();
      return oldest;
    }
    std::unique_ptr<Packet> half = take_spare();
    half->size = (top_ - bottom_ + 1) / 2;
    std::copy_n(bottom_, half->size, half->items.data());
    top_ = std::copy(bottom_ + half->size, top_, bottom_);
    return half;
  }

  // The stack is empty.
  void refill(std::unique_ptr<Packet> packet) {
    const size_t size = packet->size;
    spare_ = std::move(current_);
    enter(std::move(packet), size);
  }

  template <typename Visit>
  void for_each(Visit&& visit) const {
    std::for_each(bottom_, top_, visit);
    for (const auto& packet : below_) std::for_each_n(packet->items.data(), packet->size, visit);
  }

 private:
  void enter(std::unique_ptr<Packet> packet, size_t size) {
    current_ = std::move(packet);
    bottom_ = current_->items.data();
    top_ = bottom_ + size;
    end_ = bottom_ + current_->items.size();
  }

  std::unique_ptr<Packet> take_spare() { return spare_ ? std::move(spare_) : std::make_unique_for_overwrite<Packet>(); }

  [[gnu::noinline]] void step_up() {
    current_->size = top_ - bottom_;
    below_.push_back(std::move(current_));
    has_more_ = true;
    enter(take_spare(), 0);
  }

  [[gnu::noinline]] void step_down() {
    refill(std::move(below_.back()));
    below_.pop_back();
    has_more_ = !below_.empty();
  }

  T* top_ = nullptr;
  T* bottom_ = nullptr;
  T* end_ = nullptr;
  bool has_more_ = false;  // Below the current packet.
  std::unique_ptr<Packet> current_;
  std::unique_ptr<Packet> spare_;
  std::deque<std::unique_ptr<Packet>> below_;
};

}  // namespace hunch::gc
