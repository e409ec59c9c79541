#include <fmt/core.h>
#include <gtest/gtest.h>

#include "jit/ir/print.h"
#include "jit/passes/control_flow.h"
#include "jit/passes/expand_divisions.h"
#include "jit/passes/simplify_flow.h"
#include "tests/jit/support/interpreter.h"
#include "tests/jit/support/sample_graphs.h"

namespace hunch::jit {
namespace {

// Small numbers, and those around each power of two and of ten, with both signs.
std::vector<int64_t> edge_values(int width) {
  std::vector<uint64_t> centres = {4, 6, 12, 19, 25, 641, 86400};
  for (int bit = 0; bit < width; bit += bit < 28 ? 7 : bit % 32 < 28 && bit % 32 > 1 ? 9 : 1)
    centres.push_back(uint64_t{1} << bit);
  for (uint64_t power = 10; power < UINT64_MAX / 1000; power *= 100) centres.push_back(power);
  std::vector<int64_t> values;
  for (const uint64_t centre : centres) {
    for (const uint64_t bits : {centre - 1, centre, centre + 1, -centre - 1, -centre}) {
      values.push_back(width == 32 ? static_cast<int32_t>(bits) : static_cast<int64_t>(bits));
    }
  }
  return values;
}

class DivisionByConstant : public ::testing::TestWithParam<std::tuple<const char*, int>> {};

TEST_P(DivisionByConstant, NeedsNoDivisionAndGivesTheSameResult) {
  const auto [operation, width] = GetParam();
  const std::vector<int64_t> values = edge_values(width);
  for (const int64_t divisor : values) {
    if (divisor == 0) continue;
    const std::string text = fmt::format(
        "entry:\n  %x: i{0} = parameter #0\n  %y: i{0} = {1} %x, {2}{3}\n  %is_zero: i32 = compare.eq %y, 0{3}\n"
        "  %unused: i32 = call.direct %is_zero\n  return %y\n",
        width, operation, divisor, width == 64 ? "L" : "");
    const std::unique_ptr<Graph> original = parse_sample(text);
    const std::unique_ptr<Graph> folded = parse_sample(text);
    ControlFlow flow(*folded);
    simplify_flow(*folded, flow);
    expand_divisions(*folded);
    ASSERT_EQ(print(*folded).find(operation), std::string::npos) << text;
    for (const int64_t value : values) {
      for (const int64_t dividend : {value, static_cast<int64_t>(__int128_t{value} / divisor * divisor)})
        ASSERT_EQ(interpret(*folded, {&dividend, 1}), interpret(*original, {&dividend, 1})) << text << dividend;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, DivisionByConstant,
                         ::testing::Combine(::testing::Values("div", "rem", "div.unsigned", "rem.unsigned"),
                                            ::testing::Values(32, 64)));

}  // namespace
}  // namespace hunch::jit
