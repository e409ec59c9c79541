#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace hunch::vm {

// What System.Runtime.JitInfo reports, of a world or of one thread.
struct CompilationTotals {
  std::atomic<int64_t> methods = 0;
  std::atomic<int64_t> il_bytes = 0;
  std::atomic<int64_t> nanoseconds = 0;

  void add(int64_t il_size_in_bytes, std::chrono::nanoseconds time) {
    methods.fetch_add(1, std::memory_order_relaxed);
    il_bytes.fetch_add(il_size_in_bytes, std::memory_order_relaxed);
    nanoseconds.fetch_add(time.count(), std::memory_order_relaxed);
  }
};

}  // namespace hunch::vm
