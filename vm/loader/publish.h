#pragma once

#include <atomic>

namespace hunch::vm {

// The loader holds no lock while it loads. Threads that race each compute an answer, and the first to finish wins.
// Returns what `cell` holds afterwards, which every caller must use in place of its own answer.
template <typename T>
T* publish(std::atomic<T*>& cell, std::type_identity_t<T*> value) {
  T* winner = nullptr;
  return cell.compare_exchange_strong(winner, value, std::memory_order_acq_rel) ? value : winner;
}

// Kept out of line, so that `lazily` is small enough to inline.
template <typename T, typename Compute>
[[gnu::noinline]] T* compute_and_publish(std::atomic<T*>& cell, const Compute& compute) {
  return publish(cell, compute());
}

// The value of `cell`, which `compute` supplies the first time.
template <typename T, typename Compute>
T* lazily(std::atomic<T*>& cell, const Compute& compute) {
  T* known = cell.load(std::memory_order_acquire);
  return known != nullptr ? known : compute_and_publish(cell, compute);
}

}  // namespace hunch::vm
