#include <gmock/gmock.h>

#include <thread>

#include "runtime/tiering/sibling_ration.h"
#include "tests/support/corerun.h"
#include "tests/support/paths.h"

namespace hunch::testing {
namespace {

Outcome run_over(int class_count) {
  return run_corerun({"--stats", compiled_assembly("tests/runtime/tiering/siblings.cs"), std::to_string(class_count)});
}

int figure(const Outcome& outcome, const std::string& label) {
  return std::stoi(outcome.err.substr(outcome.err.find(label) + label.size()));
}

TEST(Siblings, GetCopiesOfTheirFirstCode) {
  const Outcome outcome = run_over(101);
  EXPECT_EQ(outcome.out, "405\n");
  EXPECT_GE(figure(outcome, "tier-0 copies: "), 4 * 99);
}

TEST(SiblingRation, RunsOutAndComesBack) {
  runtime::SiblingRation ration;
  const auto start = std::chrono::steady_clock::now();
  int taken = 0;
  while (ration.take()) taken++;
  const auto earned = (std::chrono::steady_clock::now() - start) / runtime::tuning::time_to_earn_sibling_probes;
  EXPECT_GE(taken, runtime::tuning::siblings_probed_at_once);
  EXPECT_LE(taken, runtime::tuning::siblings_probed_at_once + earned + 1);
  std::this_thread::sleep_for(2 * runtime::tuning::time_to_earn_sibling_probes);
  EXPECT_TRUE(ration.take());
}

}  // namespace
}  // namespace hunch::testing
