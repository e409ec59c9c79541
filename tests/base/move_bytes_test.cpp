#include "base/move_bytes.h"

#include <gtest/gtest.h>

#include <cstring>
#include <vector>

namespace hunch {
namespace {

TEST(MoveBytes, AgreesWithMemmoveAtEveryKindOfDistance) {
  constexpr int source = 16384;
  std::vector<uint8_t> start(size_t{4} * source);
  for (size_t i = 0; i < start.size(); i++) start[i] = i % 251;
  for (const int distance : {-8184, -4088, -8, 0, 8, 31, 32, 4096, 4104, 8216, 16392}) {
    for (const size_t size : {0, 1, 2048, 2049, 4096, 4104, 4105, 10000}) {
      std::vector<uint8_t> expected = start;
      std::vector<uint8_t> moved = start;
      std::memmove(&expected[source + distance], &expected[source], size);
      move_bytes(&moved[source + distance], &moved[source], size);
      EXPECT_EQ(moved, expected) << size << " bytes by " << distance;
    }
  }
}

}  // namespace
}  // namespace hunch
