#include "gc/control/pause_budget.h"

#include <gtest/gtest.h>

#include "gc/tuning.h"

namespace hunch::gc {
namespace {

using namespace std::chrono_literals;

constexpr size_t wanted = 64 * megabyte;

PauseBudget with_target(PauseBudget::Duration target) {
  PauseBudget budget({}, 2);
  budget.set_target(target);
  return budget;
}

TEST(PauseBudget, OnlyALargeHeapHasATargetByDefault) {
  PauseBudget budget({}, 2);
  EXPECT_EQ(budget.bound_nursery(wanted), wanted);
  budget.note_size(gigabyte);
  EXPECT_EQ(budget.bound_nursery(wanted), 15 * megabyte);
  budget.set_concurrent(false);
  EXPECT_EQ(budget.bound_nursery(wanted), wanted);
}

TEST(PauseBudget, TheNurseryFollowsTheWorstRecentSurvival) {
  PauseBudget budget = with_target(2ms);
  budget.note_minor(4'000'000, {.surviving_bytes = 4'000'000, .trace_time = 4ms}, 4ms);
  EXPECT_NEAR(budget.bound_nursery(wanted), 1'500'000, 10);
  budget.note_minor(1'000'000, {}, 0ms);
  EXPECT_NEAR(budget.bound_nursery(wanted), 1'666'666, 10);
}

TEST(PauseBudget, APauseThatTheSystemHeldUpChangesNothing) {
  PauseBudget budget = with_target(2ms);
  const size_t before = budget.bound_nursery(wanted);
  budget.note_minor(8'000'000, {.surviving_bytes = 1000, .trace_time = 50ms}, 100ms);
  EXPECT_EQ(budget.bound_nursery(wanted), before);
}

TEST(PauseBudget, RootsThatOverrunTheTargetDoNotShrinkTheNursery) {
  PauseBudget budget = with_target(1ms);
  for (int i = 0; i < 50; ++i) budget.note_minor(4'000'000, {.surviving_bytes = 1'000'000, .trace_time = 1ms}, 6ms);
  EXPECT_NEAR(budget.bound_nursery(wanted), 20'000'000, 10);
}

TEST(PauseBudget, MarkingThatFallsBehindBringsMorePauses) {
  PauseBudget budget = with_target(2ms);
  budget.note_marking(true);
  budget.note_marking(true);
  EXPECT_EQ(budget.bound_nursery(wanted), 10 * megabyte / 4);
  budget.note_marking(false);
  EXPECT_EQ(budget.bound_nursery(wanted), 10 * megabyte / 2);
}

}  // namespace
}  // namespace hunch::gc
