// Times libhunch.so beside libcoreclr.so: calls each way, and the wait for the first one.
#include <benchmark/benchmark.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <ctime>

#include "base/check.h"
#include "bench/micro/embedding/rivals.h"
#include "tests/support/paths.h"

namespace hunch::bench {
namespace {

constexpr int32_t calls_per_batch = 1000;

const Paths& paths() {
  static const Paths found{testing::framework_directory(),
                           testing::compiled_assembly("bench/micro/embedding/calls.cs")};
  return found;
}

// CoreCLR can start only once in a process.
template <typename Rival>
Rival& started() {
  static Rival rival(paths());
  return rival;
}

// Each call takes the result of the one before.
template <typename Rival, auto add = &Rival::add>
void host_to_managed(benchmark::State& state) {
  const Rival& rival = started<Rival>();
  while (state.KeepRunningBatch(calls_per_batch)) {
    int32_t sum = 0;
    for (int32_t i = 0; i < calls_per_batch; i++) sum = (rival.*add)(sum, 1);
    HUNCH_CHECK(sum == calls_per_batch);
  }
}

template <typename Rival>
void managed_to_host(benchmark::State& state) {
  Rival& rival = started<Rival>();
  while (state.KeepRunningBatch(calls_per_batch)) HUNCH_CHECK(rival.call_host(calls_per_batch) == calls_per_batch);
}

// Runs in a fresh process. Prints the seconds from before dlopen to the first result: elapsed, then of all threads'
// CPU.
template <typename Rival>
[[noreturn]] void report_first_call(const Paths& given) {
  const auto start = std::chrono::steady_clock::now();
  const std::clock_t start_of_cpu = std::clock();
  HUNCH_CHECK(Rival(given).add(40, 2) == 42);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  fmt::print("{} {}\n", elapsed.count(), static_cast<double>(std::clock() - start_of_cpu) / CLOCKS_PER_SEC);
  std::fflush(stdout);
  std::quick_exit(0);
}

void first_call(benchmark::State& state, const char* rival) {
  const std::string command =
      fmt::format("/proc/{}/exe --first-call {} '{}' '{}'", getpid(), rival, paths().framework, paths().assembly);
  for ([[maybe_unused]] const auto iteration : state) {
    double elapsed = 0;
    double cpu = 0;
    FILE* child = popen(command.c_str(), "r");
    HUNCH_CHECK(child != nullptr && std::fscanf(child, "%lf %lf", &elapsed, &cpu) == 2 && pclose(child) == 0);
    state.SetIterationTime(elapsed);
    state.counters["child_cpu_ms"] = cpu * 1000;
  }
}

// The least of several runs is the one that other work disturbed least.
void add_minimum(benchmark::internal::Benchmark* runs) {
  runs->ComputeStatistics("min", [](const std::vector<double>& times) { return std::ranges::min(times); })
      ->DisplayAggregatesOnly();
}

// The warm-up lets both runtimes reach their last tier.
void when_hot(benchmark::internal::Benchmark* runs) {
  add_minimum(runs->MinWarmUpTime(0.6)->MinTime(0.05)->Repetitions(9));
}

void in_fresh_processes(benchmark::internal::Benchmark* runs) {
  add_minimum(runs->UseManualTime()->Iterations(1)->Repetitions(21)->Unit(benchmark::kMillisecond));
}

BENCHMARK(host_to_managed<OnHunch>)->Apply(when_hot);
BENCHMARK(host_to_managed<OnCoreClr>)->Apply(when_hot);
BENCHMARK(host_to_managed<OnHunch, &OnHunch::add_by_values>)->Name("hunch_call")->Apply(when_hot);
BENCHMARK(managed_to_host<OnHunch>)->Apply(when_hot);
BENCHMARK(managed_to_host<OnCoreClr>)->Apply(when_hot);
BENCHMARK_CAPTURE(first_call, OnHunch, "hunch")->Apply(in_fresh_processes);
BENCHMARK_CAPTURE(first_call, OnCoreClr, "coreclr")->Apply(in_fresh_processes);

}  // namespace
}  // namespace hunch::bench

int main(int argc, char** argv) {
  using namespace hunch::bench;
  if (argc == 5 && std::string_view(argv[1]) == "--first-call") {
    if (std::string_view(argv[2]) == "hunch") report_first_call<OnHunch>({argv[3], argv[4]});
    report_first_call<OnCoreClr>({argv[3], argv[4]});
  }
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  std::fflush(nullptr);
  std::quick_exit(0);  // Both runtimes still have threads.
}
