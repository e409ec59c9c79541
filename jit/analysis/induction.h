#pragma once

#include <optional>

#include "jit/analysis/facts.h"
#include "jit/analysis/loops.h"

// Induction variables, the loops that they count, and the values that follow from them.
namespace hunch::jit {

// A phi that changes only by adding one constant to itself. It is an integer of either size, or a byref.
struct Induction {
  Instruction* phi;
  Instruction* start;  // Null if it has several.
  int64_t step;        // Not 0.
};

// The phi may head any cycle, and need not be what ends it.
std::optional<Induction> induction_of(Instruction* phi);

// Whether a test on every way round keeps it on one side of its start. Only an I32 with one start is ever shown to be.
bool never_wraps(const Induction& induction, const Dominators& dominators);

// A loop with one way round, which is taken while an induction variable, or a constant distance from it, stands in some
// relation to a limit that the loop does not change. It may have other exits. `invert_loops` leaves this shape.
struct CountedLoop {
  const Loop* loop;
  Block* entry;  // Null if there are several.
  Block* latch;
  Induction counter;
  Relation stays;  // `counter + offset` is on the left, and the limit on the right.
  int64_t offset;

  Instruction* limit() const { return stays.right; }

  // As in `for (int i = start; i < limit; i += step)`: one way in, an I32, and a test of the next trip's counter.
  bool is_simple() const { return entry && counter.phi->type == ValueType::I32 && offset == counter.step; }
};

std::optional<CountedLoop> as_counted(const Loop& loop, const Loops& loops);

// Whether the loop must end once its counter has gone as far as the limit, however the counter starts.
bool ends_at_limit(const CountedLoop& counted, const Loops& loops, const Dominators& dominators);

// For one that ends at its limit: whether it is sure to within so many trips.
bool ends_within(const CountedLoop& counted, int64_t trips);

// If `value` is the counter times something that the loop does not change, that factor. Otherwise null.
Instruction* factor_of(const Instruction* value, const CountedLoop& counted, const Loops& loops);

// Whether an I32 is a short sum of invariants, the counter, and at most one multiple of the counter by a Mul or a
// ShiftLeft. Worked out in 64 bits it cannot overflow, so it is least and greatest on the first trip and the last.
bool is_linear(const Instruction* value, const CountedLoop& counted, const Loops& loops);

inline bool is_defined_outside(const Instruction* value, const Loop& loop, const Loops& loops) {
  return !value->block || !loops.contains(loop, value->block);
}

}  // namespace hunch::jit
