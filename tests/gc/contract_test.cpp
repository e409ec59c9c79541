#include "gc/contract.h"

#include <gtest/gtest.h>

#include "base/arena.h"

namespace hunch::gc {
namespace {

std::vector<uint32_t> round_trip(const std::vector<uint32_t>& offsets) {
  Arena arena;
  std::vector<uint32_t> visited;
  ReferenceMap(offsets, arena).for_each_offset([&](size_t offset) { visited.push_back(offset); });
  return visited;
}

TEST(ReferenceMap, GivesBackItsOffsetsOnBothSidesOfTheOneWordLimit) {
  for (const std::vector<uint32_t>& offsets : {std::vector<uint32_t>{}, {0}, {8, 496}, {8, 504}, {0, 16, 65528}}) {
    EXPECT_EQ(round_trip(offsets), offsets);
  }
}

}  // namespace
}  // namespace hunch::gc
