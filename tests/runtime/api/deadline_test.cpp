#include <thread>

#include "tests/runtime/api/unruly_host.h"

namespace hunch::testing {
namespace {

using namespace std::chrono_literals;

constexpr int64_t hour = 3'600'000'000;

class Deadline : public UnrulyHost {
 protected:
  void set(int64_t microseconds) const { EXPECT_OK(hunch_set_deadline(runtime, microseconds)); }
  void expect_usable() const { EXPECT_EQ(call("Add", {hunch_int(1), hunch_int(2)}).as.integer, 3); }
};

TEST_F(Deadline, EndsLoopsWaitsAndBlockedReads) {
  for (const char* name : {"Spin", "SpinInLock", "SpinInLibrary", "CatchAll", "Sleep", "WaitForTask", "ReadPipe"}) {
    SCOPED_TRACE(name);
    const auto start = std::chrono::steady_clock::now();
    set(30'000);
    EXPECT_FAILS(try_call(name), HUNCH_TIMED_OUT, "ran past its deadline");
    EXPECT_GE(std::chrono::steady_clock::now() - start, 30ms);
    set(HUNCH_NO_DEADLINE);
    expect_usable();
  }
  EXPECT_FALSE(call("HoldsLock").as.boolean);
  EXPECT_EQ(call("Catches").as.integer, 0);
}

TEST_F(Deadline, OncePassedItFailsEachCallUntilItIsSetAgain) {
  auto* add = function<HunchStatus(int32_t, int32_t, int32_t*)>(method("Script", "Add"), "int(int, int)");
  int32_t sum = 0;
  for (const int64_t passed : {int64_t{0}, INT64_MIN}) {
    set(passed);
    EXPECT_FAILS(add(1, 2, &sum), HUNCH_TIMED_OUT, "deadline");
    EXPECT_FAILS(try_call("Add", {hunch_int(1), hunch_int(2)}), HUNCH_TIMED_OUT, "deadline");
    EXPECT_FAILS(hunch_unload_context(context), HUNCH_TIMED_OUT, "deadline");
    EXPECT_FAILS(add(1, 2, &sum), HUNCH_TIMED_OUT, "deadline");
    EXPECT_OK(hunch_collect_garbage(runtime));
  }
  EXPECT_EQ(sum, 0);
  set(hour);
  EXPECT_OK(add(1, 2, &sum));
  EXPECT_EQ(sum, 3);
  EXPECT_FAILS(hunch_set_deadline(nullptr, 1), HUNCH_BAD_ARGUMENT, "`runtime` is NULL");
}

TEST_F(Deadline, EachThreadHasItsOwn) {
  auto* spin = function<HunchStatus()>(method("Script", "Spin"), "void()");
  set(hour);
  const auto run = [&](int64_t microseconds) {
    set(microseconds);
    EXPECT_FAILS(spin(), HUNCH_TIMED_OUT, "deadline");
  };
  {
    const std::jthread threads[] = {std::jthread(run, 40'000), std::jthread(run, 10'000)};
  }
  expect_usable();
}

TEST_F(Deadline, OneThatWasReplacedDoesNotFire) {
  set(1'000);
  set(hour);
  // This one is later, so the first would have fired by the time that it does.
  std::jthread([&] {
    set(2'000);
    EXPECT_FAILS(try_call("Sleep"), HUNCH_TIMED_OUT, "deadline");
  }).join();
  expect_usable();
}

TEST_F(Deadline, AHostFunctionCannotTakeBackOneThatHasPassed) {
  action = [&] {
    set(0);
    set(hour);
    return try_call("Spin");
  };
  EXPECT_FAILS(try_call("Act"), HUNCH_TIMED_OUT, "deadline");
  expect_usable();
}

}  // namespace
}  // namespace hunch::testing
