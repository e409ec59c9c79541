#include "runtime/tiering/tier_machine.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <barrier>
#include <map>
#include <thread>

#include "runtime/tiering/tuning.h"
#include "tests/runtime/started_runtime.h"
#include "tests/support/paths.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

using vm::TierState;
using enum TierState;
using enum TierEvent;

// Nothing calls the method, so any address serves as its code.
const char stub = 0;
const char probing_code = 0;
const char optimized_code = 0;

const void* code_of(TierEvent event) {
  if (event == ProbesCompiled) return &probing_code;
  if (event == Tier1Compiled || event == PortableCodeCame) return &optimized_code;
  return event == Invalidated ? &stub : nullptr;
}

class Tiers : public ::testing::Test {
 protected:
  bool advance(TierSubject subject, TierEvent event) { return machine.advance(subject, event, code_of(event)); }

  void put_in(TierState first) {
    state.status = {first};
    state.method->entry = &stub;
  }

  TierSubject osr_at(uint32_t il_offset) { return {&state, &machine.osr_entry(state, source, il_offset)}; }

  // In each round, every thread runs `turn` with its number. Then one runs `check`.
  static void race(const auto& turn, const auto& check) {
    std::barrier all(thread_count, [&]() noexcept { check(); });
    std::vector<std::jthread> threads;
    threads.reserve(thread_count);
    for (uint32_t number = 0; number < thread_count; number++) {
      threads.emplace_back([&, number] {
        for (int round = 0; round < 300; round++) {
          turn(number);
          all.arrive_and_wait();
        }
      });
    }
  }

  static constexpr uint32_t thread_count = 4;

  StartedRuntime runtime{testing::compiled_assembly("tests/runtime/tiering/giving_up.cs")};
  vm::MethodState state{runtime.type("Methods")->find_method("Triple")};
  const TierSubject method{&state};
  const vm::Code source{};
  TierMachine machine;
};

// docs/tiering.md has the same, by event.
TEST_F(Tiers, HaveTheDocumentedTransitionsAndNoOthers) {
  const std::map<TierState, std::map<TierEvent, TierState>> own = {
      {Counting, {{BecameWarm, AddingProbes}, {PortableCodeCame, Portable}, {BecameHot, Queued}}},
      {AddingProbes, {{ProbesCompiled, Probing}, {ProbesFailed, WithoutProbes}, {ProbesNeedCaller, Counting}}},
      {Probing, {{PortableCodeCame, Portable}, {BecameHot, Queued}}},
      {Portable, {{BecameHot, Queued}}},
      {WithoutProbes, {}},
      {Queued, {{Tier1Started, Optimizing}, {Tier1Compiled, Queued}}},
      {Optimizing, {{Tier1Compiled, Optimized}, {Tier1Failed, WithoutTier1}, {Tier1NeedsCaller, HandedBack}}},
      {HandedBack, {{Tier1Started, Optimizing}}},
      {Optimized, {{Tier1Compiled, Optimized}}},
      {WithoutTier1, {}},
  };
  for (auto [from, legal] : own) {
    legal[Invalidated] = Counting;
    if (from != AddingProbes) legal[GuessesWentStale] = legal[ExitWasLost] = Queued;
    if (from == Optimizing || from == Optimized) legal[AssumptionFailed] = Queued;
    for (int number = 0; number <= static_cast<int>(Invalidated); number++) {
      SCOPED_TRACE(fmt::format("event {} in state {}", number, static_cast<int>(from)));
      const auto event = static_cast<TierEvent>(number);
      const TierState to = legal.contains(event) ? legal[event] : from;
      put_in(from);
      EXPECT_EQ(advance(method, event), to != from);
      EXPECT_EQ(method.state(), to);
      EXPECT_EQ(state.method->entry, legal.contains(event) && code_of(event) ? code_of(event) : &stub);
    }
  }
}

TEST_F(Tiers, AreRevisedOnlyAFewTimes) {
  for (const auto& [event, budget] : {std::pair(GuessesWentStale, tuning::max_stale_guesses),
                                      {ExitWasLost, tuning::max_lost_exits},
                                      {AssumptionFailed, tuning::max_failed_assumptions}}) {
    put_in(Optimized);
    for (uint32_t i = 0; i < budget; i++)
      EXPECT_TRUE(advance(method, event) && advance(method, Tier1Started) && advance(method, Tier1Compiled));
    EXPECT_FALSE(advance(method, event));
    advance(method, Invalidated);
    EXPECT_FALSE(advance(method, event));
    EXPECT_EQ(state.revision(), budget);
  }
}

TEST_F(Tiers, ChargeAQueuedMethodForALostExitButNotForStaleGuesses) {
  put_in(Queued);
  advance(method, GuessesWentStale);
  EXPECT_EQ(state.revision(), 0);
  advance(method, ExitWasLost);
  EXPECT_EQ(state.revision(), 1);
}

TEST_F(Tiers, DropCodeThatWasInvalidatedWhileItCompiled) {
  put_in(Optimizing);
  advance(method, Invalidated);
  advance(method, Tier1Compiled);
  EXPECT_EQ(state.method->entry, &stub);
}

TEST_F(Tiers, OfAnOsrEntryAreItsOwn) {
  put_in(Counting);
  EXPECT_TRUE(advance(osr_at(4), BecameWarm) && advance(osr_at(4), ProbesCompiled));
  EXPECT_EQ(osr_at(4).osr_entry->code, &probing_code);
  EXPECT_EQ(osr_at(8).state(), Counting);
  EXPECT_EQ(method.state(), Counting);
  EXPECT_EQ(state.method->entry, &stub);
}

TEST_F(Tiers, AbortAtAnEventThatMakesNoSense) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(machine.advance(method, Tier1Compiled), "brings_code");
  EXPECT_DEATH(advance(osr_at(4), ExitWasLost), "osr_entry");
}

TEST_F(Tiers, GiveEachStepToOneOfTheThreadsThatRaceForIt) {
  std::atomic<int> steps = 0;
  race(
      [&](uint32_t) {
        for (const TierEvent event : {BecameWarm, ProbesCompiled, BecameHot, Tier1Started, Tier1Compiled})
          steps += advance(method, event) ? 1 : 0;
      },
      [&] {
        EXPECT_EQ(steps.exchange(0), 5);
        EXPECT_EQ(method.state(), Optimized);
        EXPECT_EQ(state.method->entry, &optimized_code);
        put_in(Counting);
      });
}

TEST_F(Tiers, LetOneThreadAtATimeAddProbesToAMethodOrItsOsrEntries) {
  std::atomic<int> winners = 0;
  race([&](uint32_t number) { winners += advance(number == 0 ? method : osr_at(number), BecameWarm) ? 1 : 0; },
       [&] {
         EXPECT_EQ(winners.exchange(0), 1);
         put_in(Counting);
         state.osr_entries = nullptr;
       });
}

TEST_F(Tiers, KeepCodeAndStateInStepWhenInvalidationRacesWithTheCompiler) {
  put_in(Optimizing);
  race([&](uint32_t number) { advance(method, number == 0 ? Invalidated : Tier1Compiled); },
       [&] {
         EXPECT_EQ(method.state(), Counting);
         EXPECT_EQ(state.method->entry, &stub);
         put_in(Optimizing);
       });
}

}  // namespace
}  // namespace hunch::runtime
