#include "jit/regalloc/parallel_moves.h"

#include <gtest/gtest.h>

#include <array>
#include <numeric>

namespace hunch::jit {
namespace {

// Every way of filling five registers from those five: chains, cycles, and several at once.
TEST(ParallelMoves, ActAsIfMadeAllAtOnce) {
  constexpr Register count = 5;
  for (int choice = 0; choice < count * count * count * count * count; choice++) {
    Arena arena;
    ScratchVector<Move> parallel(arena);
    std::array<uint32_t, count> expected{};
    for (int to = 0, digits = choice; to < count; to++, digits /= count) {
      expected[to] = digits % count;
      parallel.push_back({Storage::in(to), Storage::in(expected[to])});
    }
    ScratchVector<Move> sequence(arena);
    sequence_moves(parallel, sequence);

    std::array<uint32_t, register_limit> registers{};
    std::iota(registers.begin(), registers.end(), 0);
    for (const Move& move : sequence) registers[move.to.index] = registers[move.from.index];
    ASSERT_TRUE(std::equal(expected.begin(), expected.end(), registers.begin())) << choice;
  }
}

}  // namespace
}  // namespace hunch::jit
