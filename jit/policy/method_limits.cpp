#include "jit/policy/method_limits.h"

#include <fmt/core.h>

#include "vm/jit_interface/layouts.h"

namespace hunch::jit {

void fail_past_limit(size_t limit, const char* things) {
  vm::fail(vm::FailureKind::InvalidProgram, fmt::format("The method has more than {} {}.", limit, things));
}

}  // namespace hunch::jit
