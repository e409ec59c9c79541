// Races tiering, unloading, collections and the coming and going of threads. These threads run no managed code, so
// ThreadSanitizer need assume little about their order: see vm/threads/unseen_order.h.

#include <gtest/gtest.h>

#include "gc/heap.h"
#include "tests/runtime/started_runtime.h"
#include "tests/support/paths.h"
#include "tests/support/race.h"
#include "vm/code/code_services.h"
#include "vm/dispatch/virtual_dispatch.h"
#include "vm/loader/assembly.h"
#include "vm/loader/world.h"
#include "vm/managed_threads/thread_registry.h"
#include "vm/objects/allocation.h"
#include "vm/objects/root.h"
#include "vm/profile/method_state.h"
#include "vm/profile/miss_counter.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/unloading/unloader.h"

namespace hunch::runtime {
namespace {

class RuntimeRace : public ::testing::Test {
 protected:
  template <typename Run>
  void race_attached(const Run& run) {
    testing::race([&](int number) {
      world.threads->attach();
      const vm::ManagedScope managed;
      run(number);
    });
  }

  // A fresh copy of a class, which lives for as long as `anchor` holds it.
  vm::Type* load_copy(std::string_view name, vm::Root<>& anchor) {
    vm::LoadContext& context = world.unloader->create_context(vm::Lifetime::OfLoadContext, &world.default_context());
    anchor = context.anchor();
    vm::Type* type = context.load_file(path)->module()->find_type({"", name});
    type->ensure_loaded();
    return type;
  }

  size_t count_contexts_after_collecting() {
    const vm::ManagedScope managed;
    world.heap->collect(gc::Collection::Major);
    return world.unloader->live_contexts().size();
  }

  const std::string path = testing::compiled_assembly("tests/programs/stress/runtime_races.cs");
  StartedRuntime runtime{path};
  vm::World& world = runtime->world();
};

TEST_F(RuntimeRace, CollectionsKeepTheRootsOfThreadsThatComeAndGo) {
  for (int round = 0; round < testing::race_rounds(20); round++) {
    race_attached([&](int number) {
      for (int turn = 0; turn < 5; turn++) {
        const std::string text = std::to_string(100 * number + turn);
        const vm::Root<vm::String> string(vm::new_string(text));
        if (turn == number) world.heap->collect(round % 2 == 0 ? gc::Collection::Minor : gc::Collection::Compacting);
        {
          const vm::NativeScope native;
          std::this_thread::yield();
        }
        EXPECT_EQ(vm::to_utf8(string), text);
      }
    });
  }
}

TEST_F(RuntimeRace, AMethodOnlyMovesUpWhileOthersUnload) {
  vm::CodeServices& code = *world.code;
  for (int round = 0; round < testing::race_rounds(20); round++) {
    const vm::ManagedScope managed;
    vm::Root<> anchor;
    vm::Method* step = load_copy("Plugin", anchor)->find_method("Step");
    const vm::NativeScope waiting;
    race_attached([&](int number) {
      code.provider.code_for(step);
      vm::Tier highest = vm::Tier::Baseline;
      for (int turn = 0; turn < 60; turn++) {
        code.provider.method_is_hot(*step->state.load());
        const vm::Tier tier = code.space.find(reinterpret_cast<uintptr_t>(step->entry.load()))->tier;
        EXPECT_GE(tier, std::exchange(highest, tier));
        if (turn == 15 * number) world.heap->collect(gc::Collection::Major);
      }
    });
    // At start-up the background compiler adds the probes.
    while (step->state.load()->status.load().state == vm::TierState::AddingProbes) std::this_thread::yield();
    EXPECT_NE(step->state.load()->profile, nullptr);
  }
  EXPECT_EQ(count_contexts_after_collecting(), 0U);
}

TEST_F(RuntimeRace, ProfilesAndCachesForgetWhatUnloads) {
  vm::TargetHistogram profile{};
  vm::MissCounter counter{nullptr, &profile};
  vm::Type* comparable = world.find_core_type("System", "IComparable`1");
  vm::Method* compare = comparable->instantiate(world.core_type(vm::CoreType::Int32))->find_method("CompareTo");
  race_attached([&](int /*number*/) {
    for (int round = 0; round < testing::race_rounds(20); round++) {
      {
        vm::Root<> anchor;
        vm::Type* square = load_copy("Square", anchor);
        EXPECT_EQ(vm::resolve_virtual(square, compare)->owner(), square->parent());
        for (int sample = 0; sample < 30; sample++) {
          if (!counter.take_sample(square, vm::Patience::Untimed)) continue;
          counter.revise_profile();
          counter.start_again();
        }
      }
      world.heap->collect(gc::Collection::Major);
    }
  });
  EXPECT_EQ(count_contexts_after_collecting(), 0U);
  for (const vm::TargetHistogram::Entry& entry : profile.entries) EXPECT_EQ(entry.target, nullptr);
}

}  // namespace
}  // namespace hunch::runtime
