#pragma once

#include <optional>

#include "jit/analysis/facts.h"
#include "jit/analysis/loops.h"

// Strip mining lets a counted loop reach a safepoint soon with no poll in its body:
//
//   do { body } while (++i < n);   =>   for (;;) {
//                                         end = n - i > strip ? i + strip : n;
//                                         do { body } while (++i < end);
//                                         if (i >= n) break;
//                                         poll;
//                                       }
namespace hunch::jit {

// The test at a loop's only latch, if that must fail once a counter has gone far enough towards a fixed limit.
struct LatchTest {
  Block* latch;
  Relation stays;        // `counter + offset` is on the left, and the limit on the right.
  Instruction* counter;  // A phi of the header: an integer of either size, or a byref.
  int64_t offset;
  int64_t step;
};

std::optional<LatchTest> find_latch_test(const Loop& loop, const Loops& loops, const Dominators& dominators);

// Whether the loop is sure to end within so many trips.
bool ends_within(const LatchTest& test, int64_t trips);

// Gives the loop an outer one, which polls after every so many trips. The loop's own blocks and values stay.
void mine_strips(Graph& graph, const Loop& loop, const LatchTest& test, int64_t trips);

}  // namespace hunch::jit
