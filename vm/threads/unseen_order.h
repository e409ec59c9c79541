#pragma once

#include "base/sanitizers.h"

// ThreadSanitizer cannot see into machine code that we generate, so it misses the order that a program's locks,
// volatile fields and entry cells give to the C++ on either side. In its builds, all managed code therefore counts as
// one synchronising object: what a thread did before it went there precedes what another does on coming from there.
// Storing code or a call's target where machine code will find it counts as going there. Calls into the runtime that
// overlap in time are still checked against each other. In other builds none of this makes any code.
#ifdef HUNCH_SANITIZES_THREADS
#include <sanitizer/tsan_interface.h>
#endif

namespace hunch::vm {

#ifdef HUNCH_SANITIZES_THREADS
inline constexpr bool sanitizes_threads = true;
[[gnu::visibility("hidden")]] inline char managed_code_order;
inline void come_from_managed_code() { __tsan_acquire(&managed_code_order); }
inline void go_to_managed_code() { __tsan_release(&managed_code_order); }
#else
inline constexpr bool sanitizes_threads = false;
[[gnu::always_inline]] inline void come_from_managed_code() {}
[[gnu::always_inline]] inline void go_to_managed_code() {}
#endif

// The first variable of a function that machine code calls.
struct CalledByManagedCode {
  [[gnu::always_inline]] CalledByManagedCode() { come_from_managed_code(); }
  CalledByManagedCode(const CalledByManagedCode&) = delete;
  CalledByManagedCode& operator=(const CalledByManagedCode&) = delete;
  [[gnu::always_inline]] ~CalledByManagedCode() { go_to_managed_code(); }
};

// Wraps a function that machine code calls with no transition.
template <auto function>
struct Leaf {
  static const void* address() { return wrap(function); }

 private:
  template <typename Return, typename... Args>
  static const void* wrap(Return (*)(Args...)) {
    return reinterpret_cast<const void*>(+[](Args... args) -> Return {
      const CalledByManagedCode called;
      return function(args...);
    });
  }
};

}  // namespace hunch::vm
