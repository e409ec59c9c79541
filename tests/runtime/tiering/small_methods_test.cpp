#include <gmock/gmock.h>

#include "tests/support/corerun.h"
#include "tests/support/paths.h"

namespace hunch::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

std::string program() { return compiled_assembly("tests/runtime/tiering/small_methods.cs"); }

TEST(SmallMethods, KeepTheirArgumentsAliveAtFirst) { EXPECT_EQ(run_corerun({program()}).out, "1200\nTrue\n"); }

TEST(SmallMethods, AreCompiledOnceIfTheyAreAccessors) {
  const Outcome outcome = run_corerun({"--stress=tiering", "--disasm=Small.", program()});
  EXPECT_THAT(outcome.err, HasSubstr("; Small.Square, tier 1"));
  EXPECT_THAT(outcome.err, HasSubstr("; Small.Accessor, tier 0"));
  EXPECT_THAT(outcome.err, Not(HasSubstr("; Small.Accessor, tier 1")));
}

}  // namespace
}  // namespace hunch::testing
