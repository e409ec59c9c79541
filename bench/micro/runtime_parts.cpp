// Times the parts of the runtime one by one: type loading, each tier's compiler, allocation and exceptions.
#include <benchmark/benchmark.h>

#include "base/check.h"
#include "runtime/runtime.h"
#include "tests/support/paths.h"
#include "vm/execution/invoke.h"
#include "vm/loader/assembly.h"
#include "vm/loader/world.h"
#include "vm/threads/thread.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

constexpr uint32_t max_array_rank = 32;
constexpr int fresh_methods = 1000;
constexpr int allocations_per_call = 10'000;

template <typename T>
T checked(Result<T> result) {
  if (!result) fatal(result.error().reason);
  return std::move(*result);
}

// A runtime that has loaded CoreLib and nothing else.
std::unique_ptr<Runtime> new_runtime(TierPolicy tier_policy) {
  static const std::string app = testing::compiled_assembly("bench/micro/subjects.cs");
  const Options options{.clr_path = testing::framework_directory(), .tier_policy = tier_policy};
  return checked(Runtime::create(options, checked(plan_launch(app, options, {}))));
}

// The methods of subjects.cs, in a runtime of their own, with this thread in managed mode.
class Subjects {
 public:
  explicit Subjects(TierPolicy tier_policy)
      : runtime_(new_runtime(tier_policy)), class_(runtime_->start().entry_point()->owner()) {}

  vm::Method* method(std::string_view name) const { return class_->find_method(name); }

 private:
  std::unique_ptr<Runtime> runtime_;
  vm::Type* class_;
  vm::ManagedScope managed_;
};

void load_every_corelib_type(benchmark::State& state) {
  int64_t loaded = 0;
  std::unique_ptr<Runtime> runtime;
  for (auto iteration : state) {
    state.PauseTiming();
    runtime.reset();
    runtime = new_runtime(TierPolicy::Tier0Only);
    vm::Module* corelib = runtime->world().core_library();
    state.ResumeTiming();
    for (const vm::Token token : corelib->metadata().rows(vm::Table::TypeDef)) {
      corelib->resolve_type(token)->ensure_loaded();
      loaded++;
    }
  }
  state.SetItemsProcessed(loaded);
}
BENCHMARK(load_every_corelib_type)->Iterations(20)->Unit(benchmark::kMillisecond);

// Instantiations of `generic` over object[*][*], object[*][,] and so on, none of which has run.
// No stencil is cut from an instantiation over an array, so each of these is really compiled.
std::vector<vm::Method*> fresh_instantiations(vm::Method* generic) {
  vm::Type* object = generic->world().core_type(vm::CoreType::Object);
  std::vector<vm::Method*> methods;
  for (uint32_t i = 0; i <= fresh_methods; i++) {
    vm::Type* argument = object->array_type(i / max_array_rank + 1)->array_type(i % max_array_rank + 1);
    methods.push_back(generic->instantiate(argument));
  }
  return methods;
}

// Nearly all of a first call is compilation.
void compile_typical_method(benchmark::State& state, TierPolicy tier_policy) {
  const Subjects subjects(tier_policy);
  vm::Method* call = subjects.method("Call");
  const std::vector<vm::Method*> methods = fresh_instantiations(subjects.method("Typical"));
  auto next = methods.begin();
  vm::call<int32_t>(call, *next++);  // Compiles what they all share.
  for (auto iteration : state) vm::call<int32_t>(call, *next++);
}
BENCHMARK_CAPTURE(compile_typical_method, tier_0, TierPolicy::Tier0Only)
    ->Iterations(fresh_methods)
    ->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(compile_typical_method, tier_1, TierPolicy::Tier1Only)
    ->Iterations(fresh_methods)
    ->Unit(benchmark::kMicrosecond);

// Times calls of an optimised method that takes an int.
void time_calls(benchmark::State& state, std::string_view name, int32_t argument) {
  const Subjects subjects(TierPolicy::Tier1Only);
  vm::Method* method = subjects.method(name);
  vm::call(method, argument);
  for (auto iteration : state) vm::call(method, argument);
}

void allocate(benchmark::State& state, std::string_view name) {
  time_calls(state, name, allocations_per_call);
  state.SetItemsProcessed(state.iterations() * allocations_per_call);
}
BENCHMARK_CAPTURE(allocate, objects, "AllocateObjects")->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(allocate, small_arrays, "AllocateArrays")->Unit(benchmark::kMicrosecond);

void throw_and_catch(benchmark::State& state) {
  time_calls(state, "ThrowAndCatch", static_cast<int32_t>(state.range(0)));
}
BENCHMARK(throw_and_catch)->ArgName("frames")->Arg(1)->Arg(16);

}  // namespace
}  // namespace hunch::runtime
