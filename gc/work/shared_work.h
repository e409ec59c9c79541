#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "gc/work/work_stack.h"
#include "gc/work/workers.h"

namespace hunch::gc {

// Passes packets from workers that have plenty to those that have none, and notices when none has any.
template <typename T>
class SharedWork {
 public:
  explicit SharedWork(Workers& workers) : workers_(workers) {}

  // Before each task.
  void open() {
    is_closed_.store(false, std::memory_order_relaxed);
    idle_.store(0, std::memory_order_relaxed);
    busy_ = 1;
  }

  // Each worker starts with this, and leaves at once if it returns false.
  bool join(unsigned worker) {
    if (worker == 0) return true;
    const std::lock_guard lock(lock_);
    busy_ += !is_closed_;
    return !is_closed_;
  }

  // Has all workers leave, whatever is left.
  void close() { is_closed_ = true; }
  bool is_closed() const { return is_closed_.load(std::memory_order_relaxed); }

  // A busy worker calls this every few microseconds.
  void offer(WorkStack<T>& stack) {
    while (idle_.load(std::memory_order_relaxed) > count_.load(std::memory_order_relaxed) && stack.can_spare())
      give(stack);
  }

  void give(WorkStack<T>& stack) {
    auto packet = stack.split();
    const std::lock_guard lock(lock_);
    packets_.push_back(std::move(packet));
    ++count_;
  }

  // Refills an empty stack, if a packet is there now.
  bool try_take(WorkStack<T>& stack) {
    if (empty()) return false;
    const std::lock_guard lock(lock_);
    return take_locked(stack);
  }

  // Likewise, but waits for one. Returns false when there will be none.
  bool take(WorkStack<T>& stack) {
    std::unique_lock lock(lock_);
    --busy_;
    ++idle_;
    while (!is_closed_ && !take_locked(stack)) {
      if (busy_ == 0) close();
      lock.unlock();
      workers_.idle_until([this] { return is_closed() || !empty(); });
      lock.lock();
    }
    --idle_;
    ++busy_;
    return !stack.empty();
  }

  bool empty() const { return count_.load(std::memory_order_relaxed) == 0; }

  // Between tasks.
  template <typename Visit>
  void for_each(Visit&& visit) const {
    for (const auto& packet : packets_) std::for_each_n(packet->items.data(), packet->size, visit);
  }

 private:
  bool take_locked(WorkStack<T>& stack) {
    if (packets_.empty()) return false;
    stack.refill(std::move(packets_.back()));
    packets_.pop_back();
    --count_;
    return true;
  }

  Workers& workers_;
  SpinLock lock_;
  std::vector<std::unique_ptr<typename WorkStack<T>::Packet>> packets_;
  std::atomic<size_t> count_ = 0;  // Of those.
  size_t busy_ = 0;
  std::atomic<size_t> idle_ = 0;
  std::atomic<bool> is_closed_ = false;
};

}  // namespace hunch::gc
