#include "gc/control/policy.h"

#include <gtest/gtest.h>

#include "gc/tuning.h"

namespace hunch::gc {
namespace {

// After minor collections that each take half the time.
size_t nursery_size_after(size_t large_bytes, size_t tenured_bytes) {
  Policy policy(HeapOptions{});
  for (int i = 0; i < 20; ++i) {
    policy.note_minor({.run_nanoseconds = 1000,
                       .pause_nanoseconds = 1000,
                       .large_bytes = large_bytes,
                       .tenured_bytes = tenured_bytes});
  }
  return policy.nursery_size();
}

TEST(Policy, TheNurseryGrowsForLargeObjectsOnlyBesideALargeHeap) {
  EXPECT_GT(nursery_size_after(0, megabyte), tuning::smallest_nursery);
  EXPECT_EQ(nursery_size_after(3 * megabyte, megabyte), tuning::smallest_nursery);
  EXPECT_GT(nursery_size_after(3 * megabyte, 100 * megabyte), tuning::smallest_nursery);
}

}  // namespace
}  // namespace hunch::gc
