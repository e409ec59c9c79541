#pragma once

#include <cstdint>

#include "vm/threads/stack_limits.h"

namespace hunch::vm {

// Counts the loader's nested calls on this thread. Circular metadata (a class that derives from itself, a struct that
// contains itself, a forwarding loop) would recurse for ever, so it shows as too great a depth.
class RecursionGuard {
 public:
  RecursionGuard() {
    require_stack();
    ++depth_;
  }
  RecursionGuard(const RecursionGuard&) = delete;
  RecursionGuard& operator=(const RecursionGuard&) = delete;
  ~RecursionGuard() { --depth_; }

  bool is_too_deep() const { return depth_ > max_depth; }

 private:
  static constexpr uint32_t max_depth = 1000;

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local uint32_t depth_ = 0;
};

}  // namespace hunch::vm
