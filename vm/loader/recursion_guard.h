#pragma once

#include <cstdint>
#include <utility>

#include "vm/limits.h"

namespace hunch::vm {

// Counts the loader's nested calls on this thread. Circular metadata (a class that derives from itself, a struct that
// contains itself, a forwarding loop) would recurse for ever, so it shows as too great a depth.
class RecursionGuard {
 public:
  // Managed code that the loader calls asks questions of its own, and each of those gets the full number of steps.
  class Interlude {
   public:
    Interlude() : base_(std::exchange(base_depth_, depth_)), steps_before_(steps_) {}
    Interlude(const Interlude&) = delete;
    Interlude& operator=(const Interlude&) = delete;
    ~Interlude() {
      base_depth_ = base_;
      steps_ = steps_before_;
    }

   private:
    uint32_t base_;
    uint32_t steps_before_;
  };

  // Throws a TypeLoad failure if the outermost guard has seen too many others, or if they have used up the stack.
  RecursionGuard();
  RecursionGuard(const RecursionGuard&) = delete;
  RecursionGuard& operator=(const RecursionGuard&) = delete;
  ~RecursionGuard() { --depth_; }

  bool is_too_deep() const { return depth_ > limits::nesting; }

 private:
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local uint32_t depth_ = 0;
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local uint32_t base_depth_ = 0;
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local uint32_t steps_ = 0;
};

// Whether the calling thread has too little stack left to go a level deeper and still throw.
bool is_short_of_stack();

}  // namespace hunch::vm
