#include <algorithm>
#include <chrono>
#include <thread>

#include "tests/runtime/api/host.h"

namespace hunch::testing {
namespace {

constexpr uint64_t megabyte = 1 << 20;
constexpr int64_t ample_microseconds = 60'000'000;

using Pauses = std::vector<HunchPauseInfo>;

void record(void* pauses, const HunchPauseInfo* pause) { static_cast<Pauses*>(pauses)->push_back(*pause); }

int64_t now_in_nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

class Collector : public Host {
 protected:
  HunchHeapFigures figures() {
    HunchHeapFigures read{.size = sizeof read};
    EXPECT_OK(hunch_get_heap_figures(runtime, &read));
    return read;
  }

  template <typename Run>
  Pauses pauses_during(const Run& run) {
    Pauses pauses;
    EXPECT_OK(hunch_set_pause_listener(runtime, record, &pauses));
    run();
    EXPECT_OK(hunch_set_pause_listener(runtime, nullptr, nullptr));
    return pauses;
  }

  HunchObject* new_bytes(size_t length) {
    HunchObject* array = nullptr;
    EXPECT_OK(hunch_new_array(type("System.Byte"), length, &array));
    return array;
  }

  // All of it stays alive until the call returns.
  void allocate_kilobytes(int count) { call("Churn", {hunch_int(count * 1024 / 424)}); }

  static ptrdiff_t count(const Pauses& pauses, HunchPauseCause cause) {
    return std::ranges::count(pauses, cause, &HunchPauseInfo::cause);
  }
};

TEST_F(Collector, FiguresFollowAnArray) {
  const HunchHeapFigures before = figures();
  HunchObject* array = new_bytes(20 * megabyte);
  EXPECT_OK(hunch_collect_garbage(runtime));
  const HunchHeapFigures held = figures();
  EXPECT_GE(held.large_in_bytes, 20 * megabyte);
  EXPECT_NEAR(held.allocated_in_bytes - before.allocated_in_bytes, 20.0 * megabyte, 0.25 * megabyte);
  EXPECT_EQ(held.used_in_bytes, held.young_in_bytes + held.old_in_bytes + held.large_in_bytes);
  EXPECT_GT(held.limit_in_bytes, held.used_in_bytes);
  EXPECT_GT(held.nursery_in_bytes, 0U);

  EXPECT_OK(hunch_release(array));
  EXPECT_OK(hunch_collect_garbage(runtime));
  const HunchHeapFigures freed = figures();
  EXPECT_LE(freed.large_in_bytes, held.large_in_bytes - 20 * megabyte);
  EXPECT_EQ(freed.major_count, held.major_count + 1);
  EXPECT_GT(freed.pause_count, held.pause_count);
  EXPECT_GT(freed.longest_pause_in_nanoseconds, 0);
  EXPECT_GT(freed.all_pauses_in_nanoseconds, freed.longest_pause_in_nanoseconds);
}

TEST_F(Collector, FiguresSuitANewerHeader) {
  struct {
    HunchHeapFigures known;
    uint64_t later;
  } newer{{.size = sizeof newer}, 7};
  EXPECT_OK(hunch_get_heap_figures(runtime, &newer.known));
  EXPECT_EQ(newer.known.size, sizeof newer);
  EXPECT_GT(newer.known.used_in_bytes, 0U);
  EXPECT_EQ(newer.later, 7U);
}

TEST_F(Collector, RefusesBadArguments) {
  HunchHeapFigures unsized{};
  EXPECT_FAILS(hunch_get_heap_figures(runtime, &unsized), HUNCH_BAD_ARGUMENT, "sizeof(HunchHeapFigures)");
  EXPECT_EQ(unsized.limit_in_bytes, 0U);
  EXPECT_FAILS(hunch_get_heap_figures(runtime, nullptr), HUNCH_BAD_ARGUMENT, "`out` is NULL");
  EXPECT_FAILS(hunch_set_pause_target(runtime, -1), HUNCH_BAD_ARGUMENT, "negative");
  EXPECT_FAILS(hunch_set_pause_target(nullptr, 1), HUNCH_BAD_ARGUMENT, "`runtime` is NULL");
  EXPECT_FAILS(hunch_collect_for(nullptr, 1, nullptr), HUNCH_BAD_ARGUMENT, "`runtime` is NULL");
  EXPECT_FAILS(hunch_set_pause_listener(nullptr, record, nullptr), HUNCH_BAD_ARGUMENT, "`runtime` is NULL");
}

TEST_F(Collector, DescribesAPauseThatWasAskedFor) {
  HunchObject* array = new_bytes(megabyte);
  EXPECT_OK(hunch_collect_garbage(runtime));
  EXPECT_OK(hunch_release(array));
  const int64_t before = now_in_nanoseconds();
  const Pauses pauses = pauses_during([&] { EXPECT_OK(hunch_collect_garbage(runtime)); });
  ASSERT_EQ(pauses.size(), 1U);
  const HunchPauseInfo& pause = pauses[0];
  EXPECT_EQ(pause.number, figures().pause_count);
  EXPECT_EQ(pause.cause, HUNCH_PAUSE_REQUESTED);
  EXPECT_TRUE(pause.ended_major);
  EXPECT_GE(pause.start_in_nanoseconds, before);
  EXPECT_GT(pause.length_in_nanoseconds, 0);
  EXPECT_LE(pause.start_in_nanoseconds + pause.length_in_nanoseconds, now_in_nanoseconds());
  EXPECT_GE(pause.used_before_in_bytes, pause.used_after_in_bytes + megabyte);
  EXPECT_GE(pause.committed_in_bytes, pause.used_after_in_bytes);
}

TEST_F(Collector, ReportsEachPauseOfEveryThreadOnce) {
  const uint64_t first = figures().pause_count + 1;
  Pauses pauses = pauses_during([&] {
    std::vector<std::jthread> threads(3);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < 200; i++) allocate_kilobytes(100);
        EXPECT_OK(hunch_collect_garbage(runtime));
      });
    }
  });
  EXPECT_EQ(count(pauses, HUNCH_PAUSE_REQUESTED), 3);
  EXPECT_GT(count(pauses, HUNCH_PAUSE_ALLOCATION), 0);
  std::ranges::sort(pauses, {}, &HunchPauseInfo::number);
  for (size_t i = 0; i < pauses.size(); i++) EXPECT_EQ(pauses[i].number, first + i);
}

TEST_F(Collector, AListenerLastsUntilItIsReplacedOrItsRuntimeEnds) {
  Pauses former;
  Pauses latter;
  EXPECT_OK(hunch_set_pause_listener(runtime, record, &former));
  EXPECT_OK(hunch_collect_garbage(runtime));
  EXPECT_OK(hunch_set_pause_listener(runtime, record, &latter));
  EXPECT_OK(hunch_collect_garbage(runtime));
  EXPECT_OK(hunch_destroy_runtime(runtime));
  start(default_options());
  EXPECT_OK(hunch_collect_garbage(runtime));
  EXPECT_EQ(former.size(), 1U);
  EXPECT_EQ(latter.size(), 1U);
}

TEST_F(Collector, SpareTimeKeepsPausesOutOfFrames) {
  const auto play = [&](int64_t spare_microseconds) {
    return pauses_during([&] {
      for (int frame = 0; frame < 600; frame++) {
        allocate_kilobytes(64);
        EXPECT_OK(hunch_collect_for(runtime, spare_microseconds, nullptr));
      }
    });
  };
  const Pauses in_a_hurry = play(-5);
  EXPECT_GT(count(in_a_hurry, HUNCH_PAUSE_ALLOCATION), 0);
  EXPECT_EQ(count(in_a_hurry, HUNCH_PAUSE_SCHEDULED), 0);

  EXPECT_OK(hunch_collect_garbage(runtime));
  const Pauses at_leisure = play(ample_microseconds);
  EXPECT_EQ(count(at_leisure, HUNCH_PAUSE_ALLOCATION), 0);
  EXPECT_GT(count(at_leisure, HUNCH_PAUSE_SCHEDULED), 0);
}

TEST_F(Collector, UnlimitedSpareTimeFinishesTheWork) {
  allocate_kilobytes(64 * 1024);
  bool has_more = true;
  for (int i = 0; i < 100 && has_more; i++) EXPECT_OK(hunch_collect_for(runtime, INT64_MAX, &has_more));
  EXPECT_FALSE(has_more);
}

// No machine is so fast or so slow that it treats these two targets alike.
TEST_F(Collector, AShorterTargetMakesMorePauses) {
  const auto pauses_with = [&](int64_t target) {
    EXPECT_OK(hunch_set_pause_target(runtime, target));
    EXPECT_OK(hunch_collect_garbage(runtime));
    return pauses_during([&] { allocate_kilobytes(48 * 1024); }).size();
  };
  const size_t with_longest = pauses_with(INT64_MAX);
  EXPECT_GT(pauses_with(1), 2 * with_longest);
  EXPECT_OK(hunch_set_pause_target(runtime, 0));
}

}  // namespace
}  // namespace hunch::testing
