#include "runtime/hosting/app_config.h"

#include <gmock/gmock.h>

#include "base/result.h"

namespace hunch::runtime {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string error_of(std::string_view json) {
  try {
    parse_app_config(json);
  } catch (const Error& error) {
    return error.reason;
  }
  return "no error";
}

TEST(Version, ParsesAndOrdersByNumber) {
  EXPECT_EQ(Version::parse("10.0.12"), (Version{10, 0, 12}));
  EXPECT_EQ(Version::parse("10.0"), (Version{10, 0, 0}));
  EXPECT_LT(*Version::parse("10.0.9"), *Version::parse("10.0.12"));
  EXPECT_LT(*Version::parse("10.0.0-rc.2"), *Version::parse("10.0.0"));
  EXPECT_LT(*Version::parse("10.0.0-preview.9"), *Version::parse("10.0.0-preview.10"));
  for (const char* text : {"", "10", "10.", "10.0.", "10.0.x", "10.0.1.2", "-1.0.0", "99999999999.0.0"}) {
    EXPECT_FALSE(Version::parse(text)) << text;
  }
}

TEST(AppConfig, TurnsEveryPropertyIntoText) {
  auto config = parse_app_config(
      R"({"runtimeOptions": {"configProperties": {"a": "é", "b": true, "c": 8589934592, "d": 0.5, "e": [1]}}})");
  EXPECT_EQ(config.properties,
            (Properties{{"a", "é"}, {"b", "true"}, {"c", "8589934592"}, {"d", "0.5"}, {"e", "[1]"}}));
}

TEST(AppConfig, ReadsOneFrameworkOrSeveral) {
  auto one = parse_app_config(R"({"runtimeOptions": {"framework": {"name": "A", "version": "8.0.1"}}})");
  ASSERT_EQ(one.frameworks.size(), 1u);
  EXPECT_EQ(one.frameworks[0].version, (Version{8, 0, 1}));
  auto two = parse_app_config(
      R"({"runtimeOptions": {"frameworks": [{"name": "A", "version": "10.0.0"}, {"name": "B", "version": "10.0.0"}]}})");
  ASSERT_EQ(two.frameworks.size(), 2u);
  EXPECT_EQ(two.frameworks[1].name, "B");
}

TEST(AppConfig, AcceptsAByteOrderMarkCommentsAndWindowsLineEnds) {
  auto config = parse_app_config(
      "\xEF\xBB\xBF// Tuned.\r\n{\"runtimeOptions\": /* here */ {\"configProperties\": {\"a\": \"//b\"}}}\r\n");
  EXPECT_EQ(config.properties.at("a"), "//b");
}

TEST(AppConfig, NamesWhatIsWrong) {
  EXPECT_EQ(error_of(""), "the file is empty");
  EXPECT_EQ(error_of({"\xFF\xFE{\0}\0", 6}), "the file is not UTF-8 text");
  EXPECT_THAT(error_of("{\n\"runtimeOptions\": {,}}"), StartsWith("not valid JSON: parse error at line 2"));
  EXPECT_EQ(error_of(R"({"RuntimeOptions": {}})"), R"(it has "RuntimeOptions" and no "runtimeOptions")");
  EXPECT_THAT(error_of("[]"), HasSubstr("the top level must be a JSON object"));
  EXPECT_THAT(error_of(R"({"runtimeOptions": {"configProperties": 3}})"), HasSubstr("\"configProperties\" must be"));
  EXPECT_THAT(error_of(R"({"runtimeOptions": {"frameworks": [1]}})"), HasSubstr("each framework must be"));
  EXPECT_THAT(error_of(R"({"runtimeOptions": {"framework": {"name": "A"}}})"), HasSubstr("\"version\""));
  EXPECT_THAT(error_of(R"({"runtimeOptions": {"framework": {"name": "A", "version": "ten"}}})"),
              HasSubstr("\"ten\" is not a version"));
  EXPECT_THAT(error_of(R"({"runtimeOptions": {"framework": {"name": "A", "version": "1.0", "rollForward": "Far"}}})"),
              HasSubstr("or LatestMajor, not 'Far'"));
  EXPECT_THAT(error_of(std::string(100000, '[')), HasSubstr("nested"));
}

}  // namespace
}  // namespace hunch::runtime
