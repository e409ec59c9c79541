#include <gmock/gmock.h>

#include "tests/support/corerun.h"
#include "tests/support/paths.h"

namespace hunch::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

std::string explain(const std::string& pattern) {
  const Outcome outcome = run_corerun(
      {"--stress=tiering", "--explain=" + pattern, compiled_assembly("tests/runtime/tiering/informed_guesses.cs")});
  EXPECT_EQ(outcome.out, "119900\n");
  return outcome.err;
}

TEST(InformedGuesses, ASharedCalleeIsGuessedFromWhatEachCallerPasses) {
  const std::string report = explain("Sites.SecondCaller");
  EXPECT_THAT(report, HasSubstr("guess Sites.Triple, 100% likely by what the caller passes"));
  EXPECT_THAT(report, Not(HasSubstr("Sites.Double")));
}

TEST(InformedGuesses, ACastIsGuessedWhetherItSucceedsOrFails) {
  const std::string report = explain("Sites.*Cast");
  EXPECT_THAT(report, HasSubstr("guess an object of class Loading, 100% likely\n    the cast succeeds"));
  EXPECT_THAT(report, HasSubstr("guess an object of class string, 100% likely\n    the cast fails"));
}

TEST(InformedGuesses, EachMemberOfAMulticastDelegateIsGuessed) {
  const std::string report = explain("Action<int>.Invoke");
  EXPECT_THAT(report, HasSubstr("<Main>b__0, 50% likely"));
  EXPECT_THAT(report, HasSubstr("<Main>b__1, 50% likely"));
}

TEST(InformedGuesses, AGuardThatLeavesItsLoopSaysSo) {
  EXPECT_THAT(explain("Sites.Repeat"), HasSubstr("guess Sites.Double, 100% likely, tested outside the loop"));
  EXPECT_THAT(explain("Sites.Steady"), Not(HasSubstr("outside the loop")));
}

TEST(InformedGuesses, AStaleGuessIsRevised) {
  const std::string report = explain("Sites.ChangesPhase");
  const size_t revision = report.find("tier 1, revision 1");
  ASSERT_NE(revision, std::string::npos);
  EXPECT_THAT(report.substr(0, revision), Not(HasSubstr("Serving")));
  EXPECT_THAT(report.substr(revision), HasSubstr("guess Serving.Process for a receiver of class Serving, 8"));
  EXPECT_THAT(explain("Sites.Steady"), Not(HasSubstr("revision")));
}

}  // namespace
}  // namespace hunch::testing
