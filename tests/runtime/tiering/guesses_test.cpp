#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/support/corerun.h"
#include "tests/support/paths.h"

namespace hunch::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using Json = nlohmann::json;

constexpr const char* expected_output = "1430\n";

Outcome run_sites(std::vector<std::string> options) {
  options.push_back(compiled_assembly("tests/runtime/tiering/guesses.cs"));
  return run_corerun(options);
}

std::vector<Json> collect_guesses(std::vector<std::string> options) {
  const TemporaryDirectory directory;
  const std::string path = directory.path() + "/guesses.jsonl";
  options.insert(options.end(), {"--stress=tiering", "--explain-json=" + path});
  EXPECT_EQ(run_sites(options).out, expected_output);
  std::vector<Json> guesses;
  std::istringstream lines(read_file(path));
  for (std::string line; std::getline(lines, line);) guesses.push_back(Json::parse(line));
  return guesses;
}

std::vector<Json> guesses_in(const std::string& site) {
  static const std::vector<Json> all = collect_guesses({});
  std::vector<Json> found;
  for (const Json& guess : all) {
    if (guess["compiled_method"] == "Sites." + site) found.push_back(guess);
  }
  return found;
}

struct Case {
  const char* site;
  const char* kind;
  const char* target;
  const char* class_context;
  std::vector<std::string> method_context;
};

class GuessedTarget : public ::testing::TestWithParam<Case> {};

TEST_P(GuessedTarget, IsInlinedUnderItsOwnContext) {
  const Case& expected = GetParam();
  const std::vector<Json> guesses = guesses_in(expected.site);
  ASSERT_EQ(guesses.size(), 1);
  const Json& guess = guesses[0];
  EXPECT_EQ(guess["method"], std::string("Sites.") + expected.site);
  EXPECT_EQ(guess["kind"], expected.kind);
  EXPECT_EQ(guess["target"], expected.target);
  EXPECT_EQ(guess["class_context"], expected.class_context);
  EXPECT_EQ(guess["method_context"], Json(expected.method_context));
  EXPECT_EQ(guess["likelihood"], 1.0);
  EXPECT_EQ(guess["inlined"], true) << guess["reason"];
}

INSTANTIATE_TEST_SUITE_P(
    EveryKind, GuessedTarget,
    ::testing::Values(
        Case{"InstanceGenericInt", "delegate", "Relay.Id<int>", "Relay", {"int"}},
        Case{"InstanceGenericString", "delegate", "Relay.Id<string>", "Relay", {"string"}},
        Case{"StaticGeneric", "delegate", "Relay.Same<string>", "Relay", {"string"}},
        Case{"GenericClass", "delegate", "Holder<string>.Echo", "Holder<string>"},
        Case{"Static", "delegate", "Sites.Negate", "Sites"}, Case{"ClosedStatic", "delegate", "Text.Plus", "Text"},
        Case{"StructMethod", "delegate", "Dot.Area", "Dot"}, Case{"BoundInterface", "delegate", "Dot.Area", "Dot"},
        Case{"BoundVirtual", "delegate", "Cat<string>.Legs", "Cat<string>"},
        Case{"Closure", "delegate", "Sites.<>c__DisplayClass21_0.<Main>b__0", "Sites.<>c__DisplayClass21_0"},
        Case{"OpenInstance", "delegate", "Relay.Twice", "Relay"},
        Case{"Pointer", "function_pointer", "Sites.Negate", "Sites"},
        Case{"Virtual", "virtual", "Cat<string>.Legs", "Cat<string>"},
        Case{"GenericVirtual", "generic_virtual", "Cat<string>.Pick<string>", "Cat<string>", {"string"}},
        Case{"Interface", "interface", "Square.Area", "Square"}, Case{"BoxedInterface", "interface", "Dot.Area", "Dot"},
        Case{"DefaultInterface", "interface", "IGreeter.Greet", "IGreeter"}),
    [](const auto& info) { return info.param.site; });

TEST(Guesses, AnOpenVirtualDelegateIsGuessedAndThenItsReceiver) {
  const std::vector<Json> guesses = guesses_in("OpenVirtual");
  ASSERT_EQ(guesses.size(), 2);
  EXPECT_EQ(guesses[0]["kind"], "delegate");
  EXPECT_EQ(guesses[1]["target"], "Cat<string>.Legs");
  EXPECT_EQ(guesses[1]["inlined"], true);
}

TEST(Guesses, ASiteGetsAGuardForEachCommonClass) {
  std::vector<std::string> inlined;
  for (const Json& guess : guesses_in("ThreeClasses")) {
    if (guess["inlined"] == true) inlined.push_back(guess["receiver"]);
  }
  EXPECT_THAT(inlined, ::testing::UnorderedElementsAre("Square", "Circle", "Stripe"));
}

TEST(Guesses, ARefusalGivesItsReason) {
  const std::vector<Json> guesses = guesses_in("Refused");
  ASSERT_EQ(guesses.size(), 1);
  EXPECT_EQ(guesses[0]["inlined"], false);
  EXPECT_EQ(guesses[0]["reason"], "it is marked NoInlining");
  EXPECT_EQ(guesses[0]["il_offset"], 2);
}

TEST(Guesses, NoGdvMakesNone) { EXPECT_THAT(collect_guesses({"--no-gdv"}), ::testing::IsEmpty()); }

TEST(Reports, ExplainShowsOnlyTheChosenMethods) {
  const Outcome outcome = run_sites({"--stress=tiering", "--explain=Sites.Instance*String"});
  EXPECT_EQ(outcome.out, expected_output);
  EXPECT_EQ(outcome.err,
            "Sites.InstanceGenericString, tier 1\n"
            "  Sites.InstanceGenericString IL_0006: delegate call to Func<string, string>.Invoke\n"
            "    guess Relay.Id<string>, 100% likely\n"
            "    class context Relay, method context <string>\n"
            "    inlined: it is no larger than a call\n");
}

// The report could be wrong, so look at the code too.
TEST(Reports, TheCodeHoldsTheGuardAndNoCallToItsTarget) {
  const Outcome outcome = run_sites({"--stress=tiering", "--disasm=Sites.InstanceGenericString"});
  const size_t optimized = outcome.err.find("tier 1");
  ASSERT_NE(optimized, std::string::npos);
  EXPECT_THAT(outcome.err.substr(optimized), HasSubstr("; branch method<Relay.Id<string>>"));
  EXPECT_THAT(outcome.err.substr(optimized), Not(HasSubstr("; call Relay.Id")));
}

TEST(Reports, DumpIrShowsTheGraphAfterPasses) {
  EXPECT_THAT(run_sites({"--tier=1", "--dump-ir=Sites.Virtual"}).err, HasSubstr("; after simplify_flow"));
}

TEST(Reports, StatisticsFollowTheTierPolicy) {
  EXPECT_THAT(run_sites({"--tier=0", "--stats"}).err, HasSubstr("tier 1: 0 methods"));
  EXPECT_THAT(run_sites({"--tier=1", "--stats"}).err, HasSubstr("tier 0 with probes: 0 methods"));
  const std::string stressed = run_sites({"--stress=tiering", "--stats"}).err;
  EXPECT_THAT(stressed, HasSubstr("tier-1 failures: 0\n"));
  EXPECT_THAT(stressed, Not(HasSubstr("loop entries: 0\n")));
}

}  // namespace
}  // namespace hunch::testing
