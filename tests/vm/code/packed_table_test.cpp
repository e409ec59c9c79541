#include <gmock/gmock.h>

#include <vector>

#include "vm/code/code.h"

namespace hunch::vm {
namespace {

class PackedSafepoints : public ::testing::Test {
 protected:
  void pack(const std::vector<Safepoint>& rows) {
    code.safepoints =
        PackedTable<Safepoint>::pack(rows, [&](size_t size) { return std::span(bytes = std::vector<uint8_t>(size)); });
  }

  std::vector<uint8_t> bytes;
  Code code{};
};

TEST_F(PackedSafepoints, KeepEveryBitOfEveryColumn) {
  const std::vector<Safepoint> rows = {{0, 0, 0, no_index, 0},
                                       {255, 7 + forwarding_offset, 256, 0, 65536},
                                       {UINT32_MAX, forwarding_offset - 1, no_index - 1, no_index - 1, UINT32_MAX}};
  pack(rows);
  ASSERT_EQ(code.safepoints.size(), rows.size());
  for (const Safepoint& row : rows) EXPECT_EQ(code.find_safepoint(row.code_offset), row);
  EXPECT_EQ(code.find_safepoint(254), std::nullopt);
}

TEST_F(PackedSafepoints, OfASmallMethodTakeTwoBytesEach) {
  pack({{9, 1, 0, no_index, 0}, {200, 100, 0, no_index, 0}});
  EXPECT_EQ(bytes.size(), 2 * 2 + PackedTable<Safepoint>::column_count);
  EXPECT_EQ(code.find_safepoint(201), std::nullopt);
}

TEST_F(PackedSafepoints, MayBeNone) {
  pack({});
  EXPECT_EQ(code.find_safepoint(0), std::nullopt);
}

}  // namespace
}  // namespace hunch::vm
