#include <gtest/gtest.h>

#include "runtime/runtime.h"
#include "tests/support/corerun.h"
#include "tests/support/paths.h"
#include "vm/execution/invoke.h"
#include "vm/jit_interface/assumptions.h"
#include "vm/loader/assembly.h"
#include "vm/loader/world.h"
#include "vm/threads/thread.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/unloading/describe_holder.h"
#include "vm/unloading/unloader.h"

namespace hunch::runtime {
namespace {

int growth_in_megabytes(const std::string& what, int rounds) {
  const testing::Outcome outcome = testing::run_corerun(
      {testing::compiled_assembly("tests/runtime/unloading/cycles.cs"), what, std::to_string(rounds)},
      {"DOTNET_GCgen0size=100000"});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  return std::stoi(outcome.out);
}

// The bounds leave room for tier 1, which is still compiling the class library.
TEST(Unloading, PluginsLeaveMemoryFlat) { EXPECT_LT(growth_in_megabytes("plugins", 1000), 8); }
TEST(Unloading, ExpressionsLeaveMemoryFlat) { EXPECT_LT(growth_in_megabytes("expressions", 12000), 15); }

std::unique_ptr<Runtime> runtime_for_holders() {
  Options options;
  options.clr_path = testing::framework_directory();
  Result<LaunchPlan> plan = plan_launch(testing::compiled_assembly("tests/runtime/unloading/holders.cs"), options,
                                        HostEnvironment::of_this_process());
  if (!plan) throw std::runtime_error(plan.error().reason);
  Result<std::unique_ptr<Runtime>> runtime = Runtime::create(options, std::move(*plan));
  if (!runtime) throw std::runtime_error(runtime.error().reason);
  return std::move(*runtime);
}

TEST(Unloading, AGuessKeepsAContextOnlyIfItsCodeIsMade) {
  const std::unique_ptr<Runtime> runtime = runtime_for_holders();
  const vm::Method* compiled = runtime->start().module()->find_type({"", "Host"})->find_method("Wake");
  const vm::ManagedScope managed;
  vm::LoadContext& guessed = runtime->world().unloader->create_context(vm::Lifetime::OfDynamicMethod);
  {
    vm::Assumptions abandoned;
    vm::assume_loaded(abandoned, compiled, guessed);
    EXPECT_EQ(guessed.holds, 1);
  }
  EXPECT_EQ(guessed.holds, 0);
  EXPECT_FALSE(compiled->context().keeps(guessed));

  vm::Assumptions assumptions;
  vm::assume_loaded(assumptions, compiled, guessed);
  assumptions.settle(compiled);
  EXPECT_TRUE(compiled->context().keeps(guessed));
}

TEST(Unloading, AContextSaysWhatHoldsIt) {
  const std::unique_ptr<Runtime> runtime = runtime_for_holders();
  vm::Type* host = runtime->start().module()->find_type({"", "Host"});
  const vm::ManagedScope managed;
  const auto holder_after = [&](std::string_view method) {
    const vm::Type* plugin = vm::Type::from_handle(vm::call<intptr_t>(host->find_method(method)));
    return vm::describe_holder(plugin->context()).value_or("nothing");
  };

  EXPECT_EQ(holder_after("Nothing"), "nothing");
  EXPECT_EQ(holder_after("Static"),
            "the static field Host.plugins -> List<object> -> field _items: object[] -> element 0: Plugin -> "
            "its type, in the context of holders");
  EXPECT_EQ(holder_after("ThreadStatic"), "the thread-static field Host.current of thread 1 -> the context of holders");
  EXPECT_EQ(holder_after("Handle"), "a GC handle -> Plugin -> its type, in the context of holders");
  EXPECT_EQ(holder_after("WeakTable"),
            "the static field Host.finish -> ManualResetEventSlim -> a dependent handle, in the context of holders");
  const std::string frame = holder_after("Frame");
  EXPECT_TRUE(frame.starts_with("a frame of Plugin.Sleep on thread ")) << frame;
  vm::call(host->find_method("Wake"));
}

}  // namespace
}  // namespace hunch::runtime
