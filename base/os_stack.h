#pragma once

#include <cstddef>
#include <cstdint>

#include "base/function_ref.h"

namespace hunch::os {

[[gnu::always_inline]] inline uintptr_t stack_position() {
  return reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
}

// A program sizes its stacks for .NET's frames. Ours can be larger, and the compiler runs on the same stack. So each
// stack is this many times what was asked for. Pages that are never reached cost nothing.
constexpr size_t stack_headroom_factor = 3;

struct StackBounds {
  uintptr_t low;  // The lowest usable address.
  uintptr_t high;
};

// Of the calling thread. If the system cannot say, the stack seems to have no end.
StackBounds stack_bounds();

// Gives the process's first thread, which is the caller, its headroom, if the addresses below its stack are free.
void widen_main_stack();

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
