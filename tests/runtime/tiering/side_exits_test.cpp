#include <gmock/gmock.h>

#include "tests/support/corerun.h"
#include "tests/support/paths.h"

namespace hunch::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

std::string report(const std::string& option) {
  return run_corerun({"--stress=tiering", option, compiled_assembly("tests/programs/dispatch/side_exits.cs")}).err;
}

TEST(SideExits, AreExplainedThenTakenThenGivenUp) {
  const std::string text = report("--explain=Program.Nested");
  const size_t revision = text.find("Program.Nested, tier 1, revision");
  ASSERT_NE(revision, std::string::npos);
  EXPECT_THAT(text.substr(0, revision),
              HasSubstr("side exit on a path never taken\n    that path would keep a Tally on the heap\n"));
  EXPECT_THAT(text.substr(0, revision), HasSubstr("Program.Nested, tier 1, continuation at IL_"));
  EXPECT_THAT(text.substr(revision), Not(HasSubstr("side exit")));
}

TEST(SideExits, AnUntakenBranchNoLongerCostsAClosure) {
  const std::string text = report("--disasm=Program.Branch");
  const size_t start = text.find("Program.Branch, tier 1");
  ASSERT_NE(start, std::string::npos);
  const size_t first_return = text.find("ret", start);
  ASSERT_NE(first_return, std::string::npos);
  EXPECT_THAT(text.substr(start, first_return - start), Not(HasSubstr("new_object")));
  EXPECT_THAT(text.substr(first_return, text.find("continuation") - first_return), HasSubstr("new_object"));
}

}  // namespace
}  // namespace hunch::testing
