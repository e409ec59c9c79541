#pragma once

#include <cstddef>

#include "vm/jit_interface/layouts.h"

namespace hunch::jit {

[[noreturn]] void fail_past_limit(size_t limit, const char* things);

// Fails with InvalidProgram, in words that name the limit, if a method has too many `things`.
inline void check_limit(size_t count, size_t limit, const char* things) {
  if (count > limit) fail_past_limit(limit, things);
}

}  // namespace hunch::jit
