#include <thread>

#include "tests/runtime/api/unruly_host.h"

namespace hunch::testing {
namespace {

using ::testing::HasSubstr;

constexpr int64_t minute = 60'000'000;

class Stop : public LivelyHost {
 protected:
  void set_going(const char* name) {
    while (under_way.try_acquire()) continue;
    call(name);
    under_way.acquire();
  }
};

class StopByTier : public Stop, public ::testing::WithParamInterface<HunchTiering> {
  void SetUp() override {
    HunchOptions options = default_options();
    options.tiering = GetParam();
    start(options);
  }
};

INSTANTIATE_TEST_SUITE_P(, StopByTier, ::testing::Values(HUNCH_TIERED, HUNCH_ALWAYS_OPTIMIZE));

TEST_P(StopByTier, LetsTheContextUnloadAndThePoolCarryOn) {
  for (const char* name :
       {"SpinningThread", "SleepingThread", "ReadingThread",  "LibraryThread",    "ReflectingThread",
        "RelayOfThreads", "LongTask",       "SpinningTask",   "SleepingWorkItem", "RelayOfWorkItems",
        "Backlog",        "ParallelLoop",   "YieldingLoop",   "YieldingTask",     "SpinningAfterAwait",
        "DelayingLoop",   "LongDelay",      "ManyDelays",     "Ticker",           "BusyTimer",
        "StuckTimer",     "IdleTimer",      "ComponentTimer", "Timeouts",         "PingPong",
        "AsyncInFinally"}) {
    SCOPED_TRACE(name);
    set_going(name);
    EXPECT_OK(hunch_stop_context(context, minute));
    EXPECT_OK(hunch_unload_context(context));
    if (HasFailure()) return;
    load_into();
  }
  EXPECT_EQ(call("UsePool").as.integer, 42);
  EXPECT_EQ(log(), "");
}

TEST_F(Stop, UnloadingSaysWhatIsStillGoing) {
  set_going("IdleTimer");
  EXPECT_FAILS(hunch_unload_context(context), HUNCH_HELD, "it has a timer: see hunch_stop_context");
  set_going("SleepingThread");
  EXPECT_FAILS(hunch_unload_context(context), HUNCH_HELD, "is in Script.");
  EXPECT_OK(hunch_stop_context(context, HUNCH_NO_DEADLINE));
  EXPECT_OK(hunch_unload_context(context));
  EXPECT_FAILS(hunch_stop_context(context, 0), HUNCH_STALE_HANDLE, "`context` is stale");
}

TEST_F(Stop, RunsFinallyBlocksAndNoCatchAndLeavesTheContextUsable) {
  set_going("StubbornThread");
  EXPECT_OK(hunch_stop_context(context, minute));
  EXPECT_EQ(call("Cleanups").as.integer, 1);
  EXPECT_EQ(call("Catches").as.integer, 0);
  EXPECT_TRUE(call("CanLock").as.boolean);
  EXPECT_EQ(call("UsePool").as.integer, 42);
}

TEST_F(Stop, LeavesOtherContextsAlone) {
  HunchContext* stopped = context;
  set_going("IdleTimer");
  set_going("SleepingThread");
  for (HunchContext* other : {default_context(), static_cast<HunchContext*>(nullptr)}) {
    load_into(other);
    set_going("IdleTimer");
    set_going("StubbornThread");
  }
  EXPECT_EQ(call("TimerCount").as.integer, 3);
  EXPECT_OK(hunch_stop_context(stopped, minute));
  EXPECT_OK(hunch_unload_context(stopped));
  EXPECT_EQ(call("TimerCount").as.integer, 2);
  EXPECT_EQ(call("Cleanups").as.integer, 0);
}

TEST_F(Stop, LeavesATimerThatOtherCodeAwaitsToo) {
  HunchContext* stopped = context;
  const HunchValue delay = call("SharedDelay");
  load_into(default_context());
  call("Await", {delay});
  EXPECT_OK(hunch_release(delay.as.object));
  EXPECT_OK(hunch_stop_context(stopped, minute));
  EXPECT_EQ(call("TimerCount").as.integer, 1);
  EXPECT_FAILS(hunch_unload_context(stopped), HUNCH_HELD, "DelayPromise");
}

TEST_F(Stop, OtherCodeThatCalledItGetsAnException) {
  HunchContext* stopped = context;
  const HunchValue sleeper = call("GetSleeper");
  load_into(default_context());
  const HunchValue task = call("RunOnThread", {sleeper});
  under_way.acquire();
  EXPECT_OK(hunch_stop_context(stopped, minute));
  EXPECT_THAT(take_text(call("StoryAfter", {task})), HasSubstr("ThreadAbortException: The host stopped the script."));
}

TEST_F(Stop, AThreadInNativeCodeStopsWhenItComesBack) {
  std::binary_semaphore may_return{0};
  action = [&] {
    under_way.release();
    may_return.acquire();
    return HUNCH_OK;
  };
  set_going("ActingThread");
  EXPECT_FAILS(hunch_stop_context(context, 0), HUNCH_BUSY, "is in Script.");
  may_return.release();
  // Nothing asks it again.
  while (hunch_unload_context(context) == HUNCH_HELD) std::this_thread::yield();
  EXPECT_FALSE(under_way.try_acquire());
}

TEST_F(Stop, MisuseIsRefused) {
  EXPECT_FAILS(hunch_stop_context(default_context(), 0), HUNCH_BAD_ARGUMENT, "default context");
  EXPECT_FAILS(hunch_stop_context(nullptr, 0), HUNCH_BAD_ARGUMENT, "`context` is NULL");
  action = [&] { return hunch_stop_context(context, 0); };
  EXPECT_FAILS(try_call("Act"), HUNCH_THREW, "cannot stop itself");
}

}  // namespace
}  // namespace hunch::testing
