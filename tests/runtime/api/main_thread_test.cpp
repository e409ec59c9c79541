#include <thread>

#include "tests/runtime/api/unruly_host.h"

namespace hunch::testing {
namespace {

class MainThread : public LivelyHost {
 protected:
  void SetUp() override {
    LivelyHost::SetUp();
    EXPECT_OK(hunch_set_main_thread(runtime));
  }

  // What the script has told since the last time, each word with the id of its thread.
  std::string story() const { return take_text(call("TakeStory")); }

  size_t run(int64_t microseconds = HUNCH_NO_DEADLINE) const {
    size_t waiting = SIZE_MAX;
    EXPECT_OK(hunch_run_continuations(runtime, microseconds, &waiting));
    return waiting;
  }

  void start_steps(const char* name, int count) const { call("Steps", {hunch_text(name), hunch_int(count)}); }
};

TEST_F(MainThread, EachYieldWaitsForOneFrame) {
  start_steps("a", 2);
  start_steps("b", 1);
  EXPECT_OK(hunch_collect_garbage(runtime));
  EXPECT_EQ(story(), "");
  EXPECT_EQ(run(), 1U);
  EXPECT_EQ(story(), "a1 b1 ");
  EXPECT_EQ(run(), 0U);
  EXPECT_EQ(story(), "a1 ");
  EXPECT_OK(hunch_run_continuations(runtime, 0, nullptr));
}

TEST_F(MainThread, WithNoTimeOneRunsAndTheRestKeepTheirPlaces) {
  start_steps("a", 2);
  start_steps("b", 1);
  EXPECT_EQ(run(0), 2U);
  EXPECT_EQ(story(), "a1 ");
  run();
  EXPECT_EQ(story(), "b1 a1 ");
}

TEST_F(MainThread, WorkComesBackFromThePoolAndTimers) {
  call("Work");
  std::string told;
  for (; told.empty() && !HasFailure(); told = story()) run();
  EXPECT_EQ(told, "back1 ");
}

TEST_F(MainThread, AMethodMayLeaveIt) {
  call("Leave");
  under_way.acquire();
  EXPECT_EQ(run(), 0U);
}

TEST_F(MainThread, AFailedAsyncVoidMethodFailsOneCall) {
  call("FailLater");
  start_steps("a", 2);
  EXPECT_EQ(run(), 2U);
  EXPECT_FAILS(hunch_run_continuations(runtime, HUNCH_NO_DEADLINE, nullptr), HUNCH_THREW, "FormatException: too late");
  EXPECT_EQ(story(), "a1 ");
  EXPECT_EQ(run(), 0U);
  EXPECT_EQ(story(), "a1 ");
}

TEST_F(MainThread, ADeadlineEndsOneThatHangs) {
  action = [&] { return hunch_set_deadline(runtime, 1000); };
  call("HangLater");
  start_steps("a", 2);
  for (int turn = 0; turn < 2; turn++)
    EXPECT_FAILS(hunch_run_continuations(runtime, HUNCH_NO_DEADLINE, nullptr), HUNCH_TIMED_OUT, "deadline");
  EXPECT_OK(hunch_set_deadline(runtime, HUNCH_NO_DEADLINE));
  EXPECT_EQ(take_text(call("Mark")), "none");
  run();
  run();
  EXPECT_EQ(story(), "a1 a1 ");
}

TEST_F(MainThread, SendWaitsForItAndGetsTheException) {
  call("SendHere");
  EXPECT_EQ(story(), "here1 ");
  call("SendFromThread");
  while (!under_way.try_acquire() && !HasFailure()) run();
  EXPECT_EQ(story(), "sent1 thrown");
  EXPECT_FAILS(try_call("PostNull"), HUNCH_THREW, "ArgumentNullException");
}

TEST_F(MainThread, AWaitingSenderHoldsUpNeitherStoppingNorDestroying) {
  call("SendFromThread");
  EXPECT_OK(hunch_stop_context(context, HUNCH_NO_DEADLINE));
  EXPECT_EQ(run(), 0U);
  EXPECT_EQ(story(), "");
  call("SendFromThread");
  restart();
  EXPECT_EQ(log(), "");
}

TEST_F(MainThread, StoppingAContextDropsOnlyItsContinuations) {
  HunchContext* stopped = context;
  start_steps("a", 9);
  load_into();
  start_steps("b", 1);
  EXPECT_FAILS(hunch_unload_context(stopped), HUNCH_HELD, "a continuation that waits for the main thread");
  EXPECT_OK(hunch_stop_context(stopped, HUNCH_NO_DEADLINE));
  EXPECT_OK(hunch_unload_context(stopped));
  EXPECT_EQ(run(), 0U);
  EXPECT_EQ(story(), "b1 ");
}

TEST_F(MainThread, StoppingAContextClosesTheTimersThatItAwaitsThere) {
  for (const char* name : {"LongDelay", "Ticker", "YieldingLoop", "Work", "PingPong"}) call(name);
  run();
  EXPECT_OK(hunch_stop_context(context, HUNCH_NO_DEADLINE));
  EXPECT_OK(hunch_unload_context(context));
  EXPECT_EQ(run(), 0U);
}

TEST_F(MainThread, ThereIsOneAtATime) {
  EXPECT_OK(hunch_set_main_thread(runtime));
  std::jthread([&] {
    EXPECT_FAILS(hunch_set_main_thread(runtime), HUNCH_BUSY, "thread 1 is the main thread");
    EXPECT_FAILS(hunch_run_continuations(runtime, 0, nullptr), HUNCH_BAD_ARGUMENT, "not the main thread");
  }).join();

  restart();
  EXPECT_FAILS(hunch_run_continuations(runtime, 0, nullptr), HUNCH_BAD_ARGUMENT, "see hunch_set_main_thread");
  std::jthread([&] {
    EXPECT_OK(hunch_set_main_thread(runtime));
    start_steps("a", 1);
  }).join();
  EXPECT_OK(hunch_set_main_thread(runtime));
  run();
  EXPECT_EQ(story(), "a1 ");
}

}  // namespace
}  // namespace hunch::testing
