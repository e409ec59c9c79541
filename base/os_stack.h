#pragma once

#include <cstddef>
#include <cstdint>

#include "base/function_ref.h"

namespace hunch::os {

[[gnu::always_inline]] inline uintptr_t stack_position() {
  return reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
}

// A second stack for the calling thread, with a guard page below it.
class SpareStack {
 public:
  static constexpr size_t size_in_bytes = size_t{8} << 20;

  SpareStack();
  SpareStack(const SpareStack&) = delete;
  SpareStack& operator=(const SpareStack&) = delete;
  ~SpareStack();

  uintptr_t low() const;

  // Calls `function` on this stack, which is not in use, and throws what it throws.
  void run(FunctionRef<void()> function) const;

 private:
  char* memory_;
};

}  // namespace hunch::os
