// Races signals and waits. Each test counts what was given and what was taken, and the two must agree. A lost signal
// shows as a wait that runs out of patience.

#include <gtest/gtest.h>

#include <array>
#include <limits>
#include <set>

#include "tests/runtime/started_runtime.h"
#include "tests/support/paths.h"
#include "tests/support/race.h"
#include "vm/failure.h"
#include "vm/loader/world.h"
#include "vm/managed_threads/thread_registry.h"
#include "vm/managed_threads/waitable_table.h"

namespace hunch::runtime {
namespace {

using testing::racer_count;
using vm::Deadline;
using vm::Reset;
using vm::Waitable;
using Shared = std::shared_ptr<Waitable>;
using Objects = std::vector<Shared>;

constexpr int32_t patience_in_milliseconds = 60'000;
constexpr int32_t unbounded = std::numeric_limits<int32_t>::max();

std::optional<vm::WaitSuccess> wait_any(const Objects& objects, int32_t milliseconds = patience_in_milliseconds) {
  return vm::wait_for_objects(objects, {.deadline = Deadline::after_milliseconds(milliseconds)});
}

std::optional<vm::WaitSuccess> wait_all(const Objects& objects, int32_t milliseconds = patience_in_milliseconds) {
  return vm::wait_for_objects(objects, {.deadline = Deadline::after_milliseconds(milliseconds), .needs_all = true});
}

int drain(Waitable& semaphore) {
  int count = 0;
  while (semaphore.take_signalled()) ++count;
  return count;
}

size_t queue_length(Waitable& object) {
  const std::lock_guard locked(object.lock);
  return object.waits.size();
}

void await_queue_length(Waitable& object, size_t length) {
  while (queue_length(object) != length) std::this_thread::yield();
}

class WaitRace : public ::testing::Test {
 protected:
  template <typename Run>
  void race(const Run& run) {
    testing::race([&](int number) {
      world.threads->attach();
      run(number);
    });
  }

  // Returns once the new thread is in the queue of `object`.
  template <typename Run>
  std::jthread queue_at(Waitable& object, Run run) {
    const size_t length = queue_length(object);
    std::jthread thread([this, run] {
      world.threads->attach();
      run();
    });
    await_queue_length(object, length + 1);
    return thread;
  }

  const int turns = 100 * testing::race_rounds(20);
  StartedRuntime runtime{testing::compiled_assembly("tests/programs/stress/runtime_races.cs")};
  vm::World& world = runtime->world();
};

// Each diner names its forks in its own order, which would deadlock if they were taken one by one.
TEST_F(WaitRace, AWaitForAllTakesAllOrNone) {
  const Objects forks = {Waitable::mutex(), Waitable::semaphore(1, 1), Waitable::event(Reset::Automatic, true),
                         Waitable::mutex()};
  std::array<int, racer_count> uses{};
  race([&](int left) {
    const int right = (left + 1) % racer_count;
    for (int turn = 0; turn < turns;) {
      const bool is_hasty = turn % 3 == 0;
      if (!wait_all({forks[left], forks[right]}, is_hasty ? 0 : patience_in_milliseconds)) {
        ASSERT_TRUE(is_hasty);
        std::this_thread::yield();
        continue;
      }
      const int before = uses[left];
      if (++turn % 8 == 0) std::this_thread::yield();
      uses[left] = before + 1;
      ++uses[right];
      EXPECT_TRUE(forks[left]->signal() && forks[right]->signal());
    }
  });
  for (const int count : uses) EXPECT_EQ(count, 2 * turns);
  EXPECT_TRUE(wait_all(forks, 0));
}

TEST_F(WaitRace, EveryCountOfASemaphoreIsTakenOnceOrLeft) {
  const Objects semaphores = {Waitable::semaphore(0, unbounded), Waitable::semaphore(0, unbounded),
                              Waitable::semaphore(0, unbounded)};
  std::array<std::atomic<int>, 3> given{};
  std::array<std::atomic<int>, 3> taken{};
  race([&](int number) {
    for (int turn = 0; turn < turns; turn++) {
      const int first = (turn + number) % 3;
      const int second = (first + 1 + number % 2) % 3;
      const int32_t milliseconds = turn % 16 == 0 ? 1 : 0;
      if (number == 0) {
        const int count = 1 + turn % 2;
        semaphores[first]->signal(count);
        given[first] += count;
        std::this_thread::yield();
      } else if (turn % 5 < 2) {
        if (!wait_all({semaphores[first], semaphores[second]}, milliseconds)) continue;
        ++taken[first];
        ++taken[second];
      } else if (const auto success =
                     wait_any({semaphores[first], semaphores[second], semaphores[first]}, milliseconds)) {
        EXPECT_LT(success->index, 2U);
        ++taken[success->index == 0 ? first : second];
      }
    }
  });
  for (size_t i = 0; i < semaphores.size(); i++) {
    EXPECT_EQ(taken[i] + drain(*semaphores[i]), given[i]);
    EXPECT_EQ(queue_length(*semaphores[i]), 0U);
  }
}

// The objects of the other threads come and go, so a signal's set of locks keeps changing under it.
TEST_F(WaitRace, ATokenGoesRoundWhileWaitsShareAnEvent) {
  const Shared stop = Waitable::event(Reset::Manual, false);
  const Shared open = Waitable::event(Reset::Manual, true);
  Objects inboxes;
  for (int i = 0; i < racer_count; i++) inboxes.push_back(Waitable::event(Reset::Automatic, i == 0));
  int passes = 0;
  race([&](int number) {
    for (int turn = 0; turn < turns; turn++) {
      const auto success = turn % 2 == 0 ? wait_any({stop, Waitable::semaphore(0, 1), inboxes[number]})
                                         : wait_all({open, Waitable::mutex(), inboxes[number]});
      ASSERT_TRUE(success);
      EXPECT_EQ(passes++, turn * racer_count + number);
      inboxes[(number + 1) % racer_count]->signal();
      open->signal();
    }
  });
  EXPECT_EQ(passes, turns * racer_count);
}

TEST_F(WaitRace, ASetThatIsResetAtOnceEndsEveryWaitThatWasQueued) {
  const Shared gate = Waitable::event(Reset::Manual, false);
  const Shared open = Waitable::event(Reset::Manual, true);
  const Shared shut = Waitable::event(Reset::Manual, false);
  const Shared all_through = Waitable::semaphore(0, unbounded);
  std::atomic<int> ended = 0;
  race([&](int number) {
    for (int turn = 0; turn < turns / 10; turn++) {
      if (number == 0) {
        await_queue_length(*gate, racer_count - 1);
        gate->put_event(true);
        gate->put_event(false);
        all_through->signal(racer_count - 1);
        while (ended != (turn + 1) * (racer_count - 1)) std::this_thread::yield();
        continue;
      }
      EXPECT_TRUE(number == 1 ? wait_any({gate}) : number == 2 ? wait_any({shut, gate}) : wait_all({open, gate}));
      EXPECT_TRUE(wait_any({all_through}));
      ++ended;
    }
  });
  EXPECT_EQ(drain(*all_through), 0);
}

TEST_F(WaitRace, AnInterruptedWaitTakesNothing) {
  const Shared tickets = Waitable::semaphore(0, unbounded);
  const Shared stop = Waitable::event(Reset::Manual, false);
  std::array<std::shared_ptr<vm::ManagedThread>, racer_count> threads;
  std::atomic<int> taken = 0;
  race([&](int number) {
    threads[number] = vm::ManagedThread::current().shared_from_this();
    if (number == 0) {
      await_queue_length(*tickets, racer_count - 1);
      for (int turn = 0; turn < turns; turn++) {
        threads[1 + turn % (racer_count - 1)]->interrupt();
        tickets->signal();
        std::this_thread::yield();
      }
      stop->signal();
      return;
    }
    for (;;) {
      try {
        const auto success = wait_any({stop, tickets});
        if (!success || success->index == 0) return;
        ++taken;
      } catch (const vm::Failure& failure) {
        EXPECT_EQ(failure.kind, vm::FailureKind::ThreadInterrupted);
      }
    }
  });
  EXPECT_EQ(taken + drain(*tickets), turns);
}

TEST_F(WaitRace, EachAbandonmentIsReportedToOneThread) {
  const Objects mutexes = {Waitable::mutex(), Waitable::mutex()};
  const int rounds = turns / 100;
  std::atomic<int> reports = 0;
  for (int round = 0; round < rounds; round++) {
    race([&](int number) {
      const auto success = number % 2 == 0 ? wait_all(mutexes) : wait_any({mutexes[0]});
      ASSERT_TRUE(success);
      reports += success->was_abandoned ? 1 : 0;
    });
  }
  EXPECT_EQ(reports, rounds * racer_count - 1);
}

TEST_F(WaitRace, WaitsAreServedInOrderAndBeforeANewcomer) {
  const Shared tickets = Waitable::semaphore(0, unbounded);
  const Shared never = Waitable::event(Reset::Manual, false);
  const Shared late = Waitable::event(Reset::Automatic, false);
  std::jthread blocked = queue_at(*tickets, [&] { EXPECT_TRUE(wait_all({tickets, late})); });
  std::jthread second = queue_at(*tickets, [&] { EXPECT_TRUE(wait_any({never, tickets, tickets})); });
  std::jthread third = queue_at(*tickets, [&] { EXPECT_TRUE(wait_any({Waitable::semaphore(0, 1), tickets})); });
  std::jthread fourth = queue_at(*tickets, [&] { EXPECT_TRUE(wait_any({tickets})); });
  std::jthread first =
      queue_at(*tickets, [&] { EXPECT_TRUE(vm::wait_for_objects({&tickets, 1}, {.goes_first = true})); });

  const auto serve = [&](int32_t count, size_t left) {
    tickets->signal(count);
    EXPECT_FALSE(tickets->take_signalled());
    EXPECT_EQ(queue_length(*tickets), left);
  };
  serve(1, 4);
  first.join();
  serve(2, 2);
  second.join();
  third.join();
  late->signal();
  serve(1, 1);
  blocked.join();
  serve(1, 0);
}

TEST_F(WaitRace, HandlesAreDistinctAndCloseOnce) {
  vm::WaitableTable& table = *world.waitables;
  std::array<std::vector<intptr_t>, racer_count> opened;
  race([&](int number) {
    for (int turn = 0; turn < turns; turn++) {
      const Shared object = Waitable::semaphore(0, 1);
      opened[number].push_back(table.open(object));
      EXPECT_EQ(table.find(opened[number].back()), object);
    }
  });
  std::set<intptr_t> handles;
  for (const auto& some : opened) handles.insert(some.begin(), some.end());
  EXPECT_EQ(std::ssize(handles), racer_count * turns);

  std::atomic<int> closed = 0;
  race([&](int) {
    for (const intptr_t handle : handles) {
      if (const Shared object = table.find(handle)) object->signal();
      closed += table.close(handle) ? 1 : 0;
      EXPECT_EQ(table.find(handle), nullptr);
    }
  });
  EXPECT_EQ(closed, racer_count * turns);
  EXPECT_FALSE(table.close(0) || table.close(-1));
}

}  // namespace
}  // namespace hunch::runtime
