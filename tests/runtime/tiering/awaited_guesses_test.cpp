#include <gmock/gmock.h>

#include "tests/support/corerun.h"
#include "tests/support/paths.h"

namespace hunch::testing {
namespace {

using ::testing::HasSubstr;

constexpr std::string_view nothing_remains = "awaited with no task, no continuation, and no context save\n";

Outcome run(const std::string& option, const std::string& another) {
  Outcome outcome = run_corerun({option, another, compiled_assembly("tests/runtime/tiering/awaited_guesses.cs", 11)});
  EXPECT_EQ(outcome.out,
            "interface: 3000, 0 bytes\nvirtual: 3000000, 0 bytes\ndelegate: 2199000, 0 bytes\n"
            "may wait: 1999000, 0 bytes\n");
  return outcome;
}

std::string explain(const std::string& pattern) { return run("--stress=tiering", "--explain=" + pattern).err; }

TEST(AwaitedGuesses, AnInterfaceCallIsInlinedUnderItsTargetsClass) {
  const std::string report = explain("Sites.Interface");
  EXPECT_THAT(report, HasSubstr("class context Table<string>, method context none\n    inlined"));
  EXPECT_THAT(report, HasSubstr(nothing_remains));
}

TEST(AwaitedGuesses, ADelegateCallIsInlinedUnderItsTargetsArguments) {
  const std::string report = explain("Sites.Delegate");
  EXPECT_THAT(report, HasSubstr("class context Relay, method context <long>\n    inlined"));
  EXPECT_THAT(report, HasSubstr(nothing_remains));
}

TEST(AwaitedGuesses, AMethodThatReturnsAnothersTaskIsSeenThrough) {
  const std::string report = explain("Sites.Virtual");
  EXPECT_THAT(report, HasSubstr("guess Forwarding.Get for a receiver of class Forwarding"));
  EXPECT_THAT(report.substr(report.find("guess Table<long>.Get")), HasSubstr(nothing_remains));
}

TEST(AwaitedGuesses, ATargetThatMayWaitSaysWhatItKeeps) {
  EXPECT_THAT(explain("Sites.MayWait"),
              HasSubstr("awaited with no task, a continuation only if it waits, and its contexts saved"));
}

TEST(AwaitedGuesses, NoTaskIsMadeWithoutGuessesEither) { run("--tier=0", "--no-gdv"); }

}  // namespace
}  // namespace hunch::testing
