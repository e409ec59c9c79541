#pragma once

#include <optional>

#include "jit/analysis/facts.h"
#include "jit/analysis/loops.h"

namespace hunch::jit {

// A loop with one way in and one way round, which is taken while `counter + step` stands in some relation to a limit
// that the loop does not change. It may have other exits. This is the shape that `invert_loops` leaves.
struct CountedLoop {
  const Loop* loop;
  Block* entry;
  Instruction* counter;  // An I32 phi of the header.
  Instruction* start;
  int64_t step;
  Condition condition;
  Instruction* limit;
};

std::optional<CountedLoop> as_counted(const Loop& loop, const Loops& loops);

inline bool is_defined_outside(const Instruction* value, const Loop& loop, const Loops& loops) {
  return !value->block || !loops.contains(loop, value->block);
}

}  // namespace hunch::jit
