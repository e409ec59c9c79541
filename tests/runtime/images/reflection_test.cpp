#include <gtest/gtest.h>

#include "tests/support/corerun.h"
#include "tests/support/paths.h"

namespace hunch::runtime {
namespace {

TEST(DamagedImages, ReflectionThrowsAndNeverCrashes) {
  const testing::Outcome outcome =
      testing::run_corerun({testing::compiled_assembly("tests/runtime/images/reflection.cs"), "0", "300"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_GT(std::stoi(outcome.out), 100);
}

TEST(DamagedImages, AnAttributeIsMadeOnlyByAConstructor) {
  const testing::Outcome outcome =
      testing::run_corerun({testing::compiled_assembly("tests/runtime/images/reflection.cs")});
  EXPECT_EQ(outcome.out, "a method that must be a constructor is not\n") << outcome.err;
}

}  // namespace
}  // namespace hunch::runtime
