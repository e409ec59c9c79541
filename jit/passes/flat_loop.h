#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "jit/analysis/loops.h"
#include "jit/ir/builder.h"
#include "jit/ir/fold.h"

// The first half of the vectoriser, which knows nothing of vectors: see vectorize_loops.h.
namespace hunch::jit {

// How a value changes from trip to trip.
enum class Shape : uint8_t {
  Uniform,  // It does not.
  Linear,   // By a constant step.
  Varying,  // In any way, but it needs no earlier trip.
  Carried,  // It needs one.
};

// One value of a flat loop. Its fields mean what an Instruction's do, but LaneMin and LaneMax are of scalars, and a
// Select has a mask and two values, which may be floats.
struct Term {
  Shape shape;
  ValueType type;
  Opcode opcode;
  Scalar scalar;
  Condition condition;
  bool is_unsigned;
  bool is_mask;       // It is a Compare, or logic on those.
  int64_t immediate;  // For a Load, the number of its stream.
  std::array<Term*, 4> operands;
  Instruction* first;  // The value on the first trip, unless it is Varying.
  int64_t step;
  Range range;

  bool is_integer(int64_t value) const { return shape == Shape::Uniform && first->is_integer(value); }
};

// A place in memory that the loop reads or writes. A stream moves on by one element in each trip.
struct LoopPlace {
  const Instruction* access;  // The first, in the loop itself.
  Term* base;
  Term* index;
  bool is_stream;
  bool is_written;
  Term* value;        // What is written to a stream...
  Term* mask;         // ...and on which trips. Null for all.
  float probability;  // Of that.
};

// A value that each trip combines with something of its own, in a way that order does not affect.
struct Reduction {
  Instruction* phi;  // Null if it lies in memory.
  size_t place;
  Instruction* start;
  Opcode opcode;  // Add, And, Or, Xor, LaneMin or LaneMax.
  bool is_unsigned;
  Scalar scalar;  // What it is narrowed to.
  Term* part;
};

// The code in front of a loop that decides whether a copy of it may run. It is not yet in the graph.
class LoopGate : public Builder {
 public:
  LoopGate(Graph& graph, const Loop& loop, const Loops& loops);

  std::vector<Block*> blocks;        // The first has a phi for each of the header's.
  Block* const bypass;               // Where it goes if not.
  std::vector<Instruction*> starts;  // Of the header's phis.
  std::string_view refusal;          // Why there can be no copy. The first reason stays.

  Block* add_block();
  void refuse(std::string_view reason);
  void require(Condition condition, Instruction* left, Instruction* right);
};

// What a loop does in a trip that takes no way out and throws nothing, as expressions without branches. Making it adds
// to the gate all that is uniform, and the tests that say how many trips in a row are like that for all that is linear.
struct FlatLoop {
  std::vector<std::pair<Instruction*, Term*>> counters;  // The header's linear phis.
  std::vector<Reduction> reductions;
  std::vector<LoopPlace> places;  // In the order of their first accesses.
  Term* leaves = nullptr;         // Whether a trip is not like that after all. Null if none can be.
  Instruction* trips;             // An I64.
  int direction = 0;              // Of all the streams: 1 or -1.
  uint32_t narrowest = 8;         // The size in bytes of the smallest element or varying value.
  float cost = 0;                 // Of a trip of the loop itself, in instructions.
};

// It means nothing if the gate has a refusal.
FlatLoop flatten_loop(LoopGate& gate, const Loop& loop, const Loops& loops, const Dominators& dominators);

}  // namespace hunch::jit
