#include "base/arena.h"

#include <gmock/gmock.h>

#include <algorithm>

namespace hunch {
namespace {

// Scratch chunks are recycled, so the second round gets what the first one wrote to.
TEST(Arena, GivesZeroedMemoryAfterOthersHaveUsedIt) {
  using enum Arena::Placement;
  for (const Arena::Placement placement : {Scratch, Scratch, Small, PreferLow, LargeAndLow}) {
    Arena arena(placement);
    for (const size_t size : {1, 100'000, 200'000, 7, 3'000'000, 5'000, 250'000, 33}) {
      const std::span<char> bytes = arena.array<char>(size);
      EXPECT_EQ(std::ranges::count(bytes, 0), size);
      std::ranges::fill(bytes, 'x');
    }
  }
}

}  // namespace
}  // namespace hunch
