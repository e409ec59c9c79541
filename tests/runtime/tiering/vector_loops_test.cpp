#include <gmock/gmock.h>

#include <regex>

#include "base/architecture.h"
#include "tests/support/corerun.h"
#include "tests/support/paths.h"

namespace hunch::testing {
namespace {

using ::testing::HasSubstr;

// The program's results are checked with the other programs'. This shows that it runs the code that it is meant to.
TEST(VectorLoops, EachKindIsVectorisedOrSaysWhyNot) {
  if (os::widest_vector_in_bytes() == 0) GTEST_SKIP() << "this processor has no vectors that Hunch uses";
  const std::string program = compiled_assembly("tests/programs/language/vector_loops.cs");
  const std::string report = run_corerun({"--stress=tiering", "--explain=Loops.", program}).err;
  for (const std::string name : {"Shift", "Backwards", "Widen", "Quantize", "CopyUntil", "Summarize", "Double",
                                 "CountVowels", "Map", "Mark", "FindZero"}) {
    EXPECT_TRUE(std::regex_search(report, std::regex("Loops." + name + " IL_....: loop\n    vectorised, "))) << name;
  }
  EXPECT_THAT(report, HasSubstr("not vectorised: it accumulates floats, whose rounding depends on the order"));
}

}  // namespace
}  // namespace hunch::testing
