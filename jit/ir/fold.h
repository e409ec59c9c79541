#pragma once

#include <optional>

#include "jit/ir/graph.h"

namespace hunch::jit {

// Simplifies an instruction by looking only at it and at what made its operands. It may be changed in place,
// replaced, or removed if it is a check that cannot fail; new instructions go just before it. Edges never change.
// Both tiers fold every instruction as it is built, so this must be quick. Returns whether anything changed.
bool fold(Graph& graph, Instruction* instruction);

// The outcome of a comparison, where the operands settle it.
std::optional<bool> decide(Condition condition, const Instruction* left, const Instruction* right);

// Bounds of an integer, taken as signed. Both are included.
struct Range {
  int64_t least;
  int64_t most;

  bool contains(const Range& other) const { return least <= other.least && other.most <= most; }
};

Range range_of(Scalar scalar);
Range range_of(ValueType type);
// What the instructions that made `value` tell of it.
Range range_of(const Instruction* value);
std::optional<bool> decide(Condition condition, Range left, Range right);

bool is_never_null(const Instruction* pointer);

// The class of an object, where the instruction that made it tells. It may still be null.
vm::Type* exact_class_of(const Instruction* object);

}  // namespace hunch::jit
