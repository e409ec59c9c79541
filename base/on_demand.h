#pragma once

#include <atomic>
#include <memory>

namespace hunch {

// A part that most of its owners never use, and that takes one word until its first use. Any thread may be the first.
template <typename T>
class OnDemand {
 public:
  OnDemand() = default;
  OnDemand(const OnDemand&) = delete;
  OnDemand& operator=(const OnDemand&) = delete;
  ~OnDemand() { delete part_.load(std::memory_order_relaxed); }

  T* operator->() const {
    T* part = if_made();
    return part != nullptr ? part : make();
  }
  T* if_made() const { return part_.load(std::memory_order_acquire); }

 private:
  [[gnu::noinline]] T* make() const {
    auto made = std::make_unique<T>();
    T* winner = nullptr;
    return part_.compare_exchange_strong(winner, made.get(), std::memory_order_acq_rel) ? made.release() : winner;
  }

  mutable std::atomic<T*> part_ = nullptr;
};

}  // namespace hunch
