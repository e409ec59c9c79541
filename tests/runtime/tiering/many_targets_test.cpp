#include <gmock/gmock.h>

#include "tests/support/corerun.h"
#include "tests/support/paths.h"

namespace hunch::testing {
namespace {

TEST(Guesses, AHotSiteGetsAGuardForEverySmallTarget) {
  const Outcome outcome = run_corerun(
      {"--stress=tiering", "--explain=Program.Main", compiled_assembly("tests/runtime/tiering/many_targets.cs")});
  EXPECT_EQ(outcome.out, "252\n");
  for (const std::string name : {"Increment", "Double", "Flip", "Lower", "Mask", "Raise"}) {
    EXPECT_THAT(outcome.err, ::testing::HasSubstr("guess " + name + ".Apply"));
  }
}

}  // namespace
}  // namespace hunch::testing
