#pragma once

#include "vm/threads/unseen_order.h"

namespace hunch::vm {

// Turns the C++ exception being handled into the current thread's pending exception.
void set_pending_from_caught_exception();

// `Guarded<&f>::call` is `f` made safe for managed code to call: what `f` throws becomes the pending exception.
template <auto function>
struct Guarded;

template <typename Return, typename... Args, Return (*function)(Args...)>
struct Guarded<function> {
  static Return call(Args... args) noexcept {
    const CalledByManagedCode called;
    try {
      return function(args...);
    } catch (...) {
      set_pending_from_caught_exception();
      return Return();
    }
  }
};

template <auto function>
const void* guarded() {
  return reinterpret_cast<const void*>(&Guarded<function>::call);
}

// For a function that never throws, allocates or blocks.
template <auto function>
const void* leaf_address() {
  if constexpr (sanitizes_threads) return Leaf<function>::address();
  return reinterpret_cast<const void*>(function);
}

}  // namespace hunch::vm
