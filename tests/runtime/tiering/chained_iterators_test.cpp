#include <gtest/gtest.h>

#include "tests/support/corerun.h"
#include "tests/support/paths.h"

namespace hunch::testing {
namespace {

TEST(ChainedIterators, AllocateNothing) {
  const Outcome outcome =
      run_corerun({"--stress=tiering", compiled_assembly("tests/runtime/tiering/chained_iterators.cs")});
  EXPECT_EQ(outcome.out, "165, 0 bytes\n");
}

}  // namespace
}  // namespace hunch::testing
