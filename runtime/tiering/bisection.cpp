#include "runtime/tiering/bisection.h"

#include <fmt/core.h>

#include <atomic>
#include <cstdlib>

#include "vm/types/method.h"

namespace hunch::runtime {

bool admit_to_tier1(vm::Method* method) {
  static const char* const limit = std::getenv("HUNCH_TIER1_LIMIT");
  if (!limit) return true;
  static std::atomic<long> left = std::atol(limit);
  const long before = left--;
  if (before == 1) fmt::print(stderr, "last in tier 1: {}\n", method->display_name());
  return before > 0;
}

}  // namespace hunch::runtime
