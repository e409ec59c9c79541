#include <pthread.h>
#include <ucontext.h>

#include <thread>

#include "tests/runtime/api/unruly_host.h"

namespace hunch::testing {
namespace {

using ::testing::HasSubstr;
using namespace std::chrono_literals;

void run_with_stack(size_t size_in_bytes, std::function<void()> body) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::max<size_t>(size_in_bytes, PTHREAD_STACK_MIN));
  const auto run = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, run, &body), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

class Containment : public UnrulyHost {
 protected:
  // Interrupts this thread once, a moment after the script is under way.
  std::jthread watchdog() {
    uint32_t id = 0;
    EXPECT_OK(hunch_get_thread_id(runtime, &id));
    return std::jthread([this, id] {
      under_way.acquire();
      std::this_thread::sleep_for(10ms);
      EXPECT_OK(hunch_interrupt(runtime, id));
    });
  }

  void expect_interrupted(const char* name) {
    SCOPED_TRACE(name);
    const std::jthread thread = watchdog();
    EXPECT_FAILS(try_call(name), HUNCH_INTERRUPTED, "interrupted");
    while (under_way.try_acquire()) continue;
    expect_usable();
  }

  void expect_overflow(const char* name) {
    SCOPED_TRACE(name);
    EXPECT_FAILS(try_call(name), HUNCH_STACK_OVERFLOW, "the stack overflowed");
    expect_usable();
  }

  void expect_usable() const { EXPECT_EQ(call("Add", {hunch_int(1), hunch_int(2)}).as.integer, 3); }
};

class ContainmentByTier : public Containment, public ::testing::WithParamInterface<HunchTiering> {
  void SetUp() override {
    HunchOptions options = default_options();
    options.tiering = GetParam();
    start(options);
  }
};

INSTANTIATE_TEST_SUITE_P(, ContainmentByTier, ::testing::Values(HUNCH_TIERED, HUNCH_ALWAYS_OPTIMIZE));

TEST_P(ContainmentByTier, InterruptsRunningCode) {
  for (const char* name :
       {"Spin", "SpinInLock", "SpinInLibrary", "Count", "Divide", "Branch", "CatchAll", "SpinInFinally",
        "ThrowFromFinally", "SpinInFilter", "SpinInReflection", "SpinInCallback", "SpinInLaterCallback", "DozeInC"}) {
    expect_interrupted(name);
  }
  EXPECT_FALSE(call("HoldsLock").as.boolean);
  EXPECT_EQ(call("Cleanups").as.integer, 2);
  EXPECT_EQ(call("Catches").as.integer, 0);
  EXPECT_EQ(log(), "");
}

TEST_F(Containment, AScriptMayBeNamedLikeTheClassLibrary) {
  const std::string path = compiled_assembly("tests/runtime/api/System.Scripts.cs");
  EXPECT_OK(hunch_load_file(context, path.c_str(), &assembly));
  const std::jthread thread = watchdog();
  EXPECT_FAILS(try_call("Sleep"), HUNCH_INTERRUPTED, "interrupted in Script.Sleep");
  EXPECT_EQ(call("Catches").as.integer, 0);
}

TEST_F(Containment, InterruptsWaits) {
  for (const char* name : {"Sleep", "WaitForPulse", "WaitForEvent", "WaitForTask", "ReadPipe", "Accept"})
    expect_interrupted(name);
}

TEST_F(Containment, InterruptedClassConstructorRunsAgain) {
  expect_interrupted("Initialize");
  EXPECT_EQ(call("Initialize").as.integer, 42);
}

TEST_F(Containment, InterruptsTypedCallsOnAllThreads) {
  auto* spin = function<HunchStatus()>(method("Script", "Spin"), "void()");
  const auto run = [&] { EXPECT_FAILS(spin(), HUNCH_INTERRUPTED, "Script.Spin"); };
  const std::jthread threads[] = {std::jthread(run), std::jthread(run)};
  under_way.acquire();
  under_way.acquire();
  EXPECT_FAILS(hunch_destroy_runtime(runtime), HUNCH_BUSY, "has not returned");
  EXPECT_OK(hunch_interrupt(runtime, HUNCH_ALL_THREADS));
}

TEST_F(Containment, InterruptionReachesTheOutermostCallAndNoLaterOne) {
  action = [&] { return try_call("Spin"); };
  expect_interrupted("Act");
  EXPECT_OK(hunch_interrupt(runtime, HUNCH_ALL_THREADS));
  expect_usable();
  EXPECT_FAILS(hunch_interrupt(nullptr, 1), HUNCH_BAD_ARGUMENT, "NULL");
}

TEST_P(ContainmentByTier, OverflowFailsTheCall) {
  expect_overflow("Recurse");
  EXPECT_THAT(hunch_last_error(), HasSubstr("Script.Recurse"));
  expect_overflow("AllocateOnStack");
  expect_overflow("AllocateOnStackInTry");
  EXPECT_EQ(call("Cleanups").as.integer, 1);
  expect_overflow("RecurseWithLargeFrames");
  expect_overflow("RecurseByDelegate");
  expect_overflow("RecurseThroughBox");
  HunchMethod* act = method("Script", "Act");
  action = function<HunchStatus()>(act, "void()");
  for (const size_t kilobytes : {96, 200}) {
    run_with_stack(kilobytes << 10, [&] {
      for (const char* name : {"Recurse", "RecurseInLock", "RecurseByReflection", "RecurseAndThrow",
                               "RecurseAndCollect", "RecurseAndCompile", "RecurseWithLargeFrames", "Act"}) {
        expect_overflow(name);
      }
      EXPECT_FALSE(call("HoldsLock").as.boolean);
      EXPECT_FAILS(try_call("RecurseWithCare"), HUNCH_THREW, "InsufficientExecutionStack");
    });
  }
  EXPECT_EQ(call("Catches").as.integer, 0);
}

TEST_F(Containment, TinyStackIsRefused) {
  HunchMethod* recurse = method("Script", "Recurse");
  run_with_stack(32 << 10, [&] {
    EXPECT_FAILS(hunch_call(recurse, nullptr, nullptr, 0, nullptr), HUNCH_STACK_OVERFLOW, "stack");
  });
}

TEST_F(Containment, FibersMayCallIn) {
  static std::function<void()> body;
  body = [&] { expect_interrupted("Spin"); };
  std::vector<char> stack(1 << 20);
  ucontext_t thread;
  ucontext_t fiber;
  getcontext(&fiber);
  fiber.uc_link = &thread;
  fiber.uc_stack = {.ss_sp = stack.data(), .ss_flags = 0, .ss_size = stack.size()};
  makecontext(&fiber, [] { body(); }, 0);
  swapcontext(&thread, &fiber);
  expect_overflow("Recurse");
}

TEST_F(Containment, FullHeapFailsTheCall) {
  HunchOptions options = default_options();
  options.heap_limit_in_bytes = 8 << 20;
  restart(options);
  for (const char* name : {"FillHeap", "FillHeap", "FillHeapForGood", "FillHeapForGood"})
    EXPECT_FAILS(try_call(name), HUNCH_OUT_OF_MEMORY, "the heap is full");
  call("EmptyHeap");
  EXPECT_EQ(call("UsePool").as.integer, 42);
}

TEST_F(Containment, TroubleOnOtherThreadsIsLogged) {
  call("ThrowElsewhere");
  for (int count = 0; count < 4; count++) logged.acquire();
  for (const char* text : {"from a thread", "StackOverflowException", "from a finalizer", "from a work item"})
    EXPECT_THAT(log(), HasSubstr(text));
  EXPECT_EQ(take_text(call("RecurseInTask")), "StackOverflowException");
}

TEST_F(Containment, ExitThrowsAndFailFastEndsTheProcess) {
  EXPECT_FAILS(try_call("Exit"), HUNCH_THREW, "Environment.Exit(3)");
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(try_call("FailFast"), "fatal: Process terminated.\nno way on");
}

}  // namespace
}  // namespace hunch::testing
