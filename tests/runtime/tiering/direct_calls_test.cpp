#include <gmock/gmock.h>

#include "tests/support/corerun.h"
#include "tests/support/paths.h"

namespace hunch::testing {
namespace {

// The caller is optimised first. Its callee allocates nothing only once it has had probes, and then tier 1.
TEST(DirectCalls, FollowTheirCalleeThroughTheTiers) {
  const Outcome outcome = run_corerun({compiled_assembly("tests/runtime/tiering/long_loops.cs"), "late callee"});
  EXPECT_EQ(outcome.out, "dogs guessed, hens guessed\n");
}

}  // namespace
}  // namespace hunch::testing
