#include <gmock/gmock.h>

#include "tests/support/corerun.h"
#include "tests/support/paths.h"

namespace hunch::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view no_guard = "no guard: the loaded classes have no other target\n";

std::string report(const std::string& option, const std::string& stress = "--stress=tiering") {
  const Outcome outcome =
      run_corerun({stress, option, compiled_assembly("tests/programs/dispatch/late_subclasses.cs")});
  EXPECT_EQ(outcome.out, read_file(HUNCH_SOURCE_DIR "/tests/programs/dispatch/late_subclasses.out"));
  return outcome.err;
}

TEST(UnguardedGuesses, AreMadeForEachKindOfSoleImplementation) {
  const std::string text = report("--explain=Program.");
  for (const char* target :
       {"Square.Area", "Animal.Legs", "Flat.Of", "IName.Length", "Holder.Size", "Picker.Pick<int>", "Maker.Make",
        "Worker.Step", "Plug.Run", "Loan.Run", "Inner.Run", "Local.Call", "Honest.Run", "Blank.Constant"}) {
    const size_t start = text.find(std::string("guess ") + target);
    ASSERT_NE(start, std::string::npos) << target;
    EXPECT_THAT(text.substr(start, text.find("Program.", start) - start), HasSubstr(no_guard)) << target;
  }
}

TEST(UnguardedGuesses, TestNoClass) {
  const std::string text = report("--disasm=Program.Spin");
  const size_t start = text.find("tier 1");
  const std::string optimized = text.substr(start, text.find("; Program.Spin", start) - start);
  EXPECT_THAT(optimized, HasSubstr("a no-op until an assumption fails"));
  EXPECT_THAT(optimized, Not(HasSubstr("branch type<")));
}

TEST(UnguardedGuesses, AreCounted) {
  EXPECT_THAT(report("--stats"), ContainsRegex("calls with no guard: [1-9][0-9]+\nfailed assumptions: [1-9][0-9]\n"));
}

TEST(UnguardedGuesses, AreNotMadeWhenGuardsAreStressed) {
  EXPECT_THAT(report("--stats", "--stress=guards"), HasSubstr("calls with no guard: 0\n"));
}

TEST(UnguardedGuesses, FailAtRandomUnderStress) {
  const Outcome outcome = run_corerun(
      {"--stress=invalidation", "--stats", compiled_assembly("tests/runtime/tiering/long_loops.cs"), "wait"});
  EXPECT_EQ(outcome.out, "waited\n");
  EXPECT_THAT(outcome.err, ContainsRegex("failed assumptions: [1-9]"));
}

TEST(StaleGuesses, AreLeftByALoopThatGoesOn) {
  const Outcome outcome = run_corerun(
      {"--stress=tiering", "--explain=Farm.Feed", compiled_assembly("tests/runtime/tiering/long_loops.cs"), "all"});
  EXPECT_EQ(outcome.out, "3 fed, the first later, 1 finally\n");
  const size_t left = outcome.err.find("a running loop has left a stale guess");
  ASSERT_NE(left, std::string::npos);
  EXPECT_THAT(outcome.err.substr(0, left), HasSubstr("guess Hen.Eat"));
  EXPECT_THAT(outcome.err.substr(left), HasSubstr("guess Ant.Eat"));
}

TEST(StaleGuesses, AreLeftByALoopInCachedCode) {
  const TemporaryDirectory cache;
  const auto run = [&](const std::string& what) {
    return run_corerun({"--stress=tiering", "--stats", "--cache=" + cache.path(),
                        compiled_assembly("tests/runtime/tiering/long_loops.cs"), what});
  };
  run("dogs");
  const Outcome outcome = run("all");
  EXPECT_EQ(outcome.out, "3 fed, the first at once, 1 finally\n");
  EXPECT_THAT(outcome.err, ContainsRegex("loops that left a stale guess: [1-9]"));
}

}  // namespace
}  // namespace hunch::testing
