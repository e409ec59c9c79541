// What an editor would not send. tests/debugger/ has what one does.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "runtime/debugger/breakpoints.h"
#include "tests/support/corerun.h"
#include "tests/support/paths.h"

namespace hunch::runtime::debugger {
namespace {

using ::testing::HasSubstr;

std::string framed(const std::string& content) {
  return fmt::format("Content-Length: {}\r\n\r\n{}", content.size(), content);
}

testing::Outcome adapt(const std::string& input) {
  const testing::TemporaryDirectory folder;
  const std::string corerun = HUNCH_BUILD_DIR "/corerun";
  return testing::run_program(
      {"/bin/sh", "-c", R"("$0" --debug-adapter <"$1")", corerun, folder.write("input", input)});
}

TEST(DebugAdapter, SaysWhyInputIsNotTheProtocol) {
  const std::pair<std::string, const char*> cases[] = {
      {"hello\r\n\r\n", "does not start with its Content-Length"},
      {std::string(5000, 'x'), "has no header"},
      {"Content-Length: 99999999999\r\n\r\n", "longer than 64 MB"},
      {framed("{\"seq\":"), "not a JSON object"},
      {framed(std::string(100000, '[')), "nested more than 64 deep"},
      {framed(R"({"seq":"one"})"), "'seq' must be an integer"},
  };
  for (const auto& [input, reason] : cases) {
    const testing::Outcome outcome = adapt(input);
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_THAT(outcome.err, HasSubstr(reason));
  }
}

TEST(DebugAdapter, GoesOnAfterARequestThatItRefuses) {
  const testing::Outcome outcome =
      adapt(framed(R"({"seq":1,"type":"request","command":"setBreakpoints","arguments":{"breakpoints":[7]}})") +
            framed(R"({"seq":2,"type":"request","command":"initialize"})"));
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.out, HasSubstr(R"("request_seq":1,"seq":1,"success":false)"));
  EXPECT_THAT(outcome.out, HasSubstr(R"("request_seq":2,"seq":2,"success":true)"));
}

TEST(HitConditions, CountFromOne) {
  const auto stops = [](const char* hit_condition) {
    Breakpoint breakpoint({.hit_condition = hit_condition});
    std::string pattern;
    while (breakpoint.fault.empty() && pattern.size() < 5) pattern += breakpoint.count_hit() ? 'x' : '.';
    return pattern;
  };
  const std::pair<const char*, const char*> cases[] = {
      {"", "xxxxx"},   {"3", "..x.."},   {"== 3", "..x.."}, {">3", "...xx"}, {">= 3", "..xxx"},
      {"<3", "xx..."}, {"<=3", "xxx.."}, {"% 2", ".x.x."},  {"%0", ""},      {"three", ""}};
  for (const auto& [hit_condition, pattern] : cases) EXPECT_EQ(stops(hit_condition), pattern) << hit_condition;
}

}  // namespace
}  // namespace hunch::runtime::debugger
