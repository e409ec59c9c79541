#include "jit/ir/verify.h"

#include <gmock/gmock.h>

#include "tests/jit/support/sample_graphs.h"

namespace hunch::jit {
namespace {

using ::testing::HasSubstr;

std::string violation_in(std::string_view text) { return verify(*parse_sample(text)); }

std::string error_in(std::string_view text) { return parse(text, &find_sample).error().reason; }

TEST(Verify, RejectsABlockWithoutATerminator) {
  EXPECT_EQ(violation_in("entry:\n  poll\n"), "b0: it has no terminator");
}

TEST(Verify, RejectsAUseBeforeItsDefinition) {
  EXPECT_EQ(violation_in("entry:\n  %a: i32 = add %b, 1\n  %b: i32 = add 1, 1\n  return %a\n"),
            "b0, instruction 1 (add): it uses a value that does not dominate it");
}

TEST(Verify, RejectsAPadThatUsesAValueOfItsThrower) {
  EXPECT_THAT(violation_in(R"(entry:
  jump -> body
body: pad handler
  %a: i32 = call.direct
  return %a
handler:
  %e: ref = catch
  return %a
)"),
              HasSubstr("does not dominate"));
}

TEST(Verify, RejectsOperandsOfTheWrongType) {
  EXPECT_THAT(violation_in("entry:\n  %a: i32 = add 1, 1L\n  return %a\n"), HasSubstr("not of its type"));
}

TEST(Verify, RejectsAnAddressThatTheCollectorWouldMiss) {
  EXPECT_THAT(violation_in("entry:\n  %a: ref = parameter #0\n  %b: i64 = address [%a + 8]\n  return %b\n"),
              HasSubstr("hides a pointer"));
}

TEST(Parse, SaysWhatIsWrongAndWhere) {
  EXPECT_EQ(error_in("entry:\n  frobnicate\n"), "line 2: `frobnicate` is not an opcode");
  EXPECT_EQ(error_in("entry:\n  %a: ref = new_object <Bird>\n"), "line 2: there is no class `Bird`");
  EXPECT_EQ(error_in("entry:\n  return %a\n"), "%a is not defined");
  EXPECT_EQ(error_in("entry:\n  jump -> nowhere\n"), "block `nowhere` is missing or empty");
}

}  // namespace
}  // namespace hunch::jit
