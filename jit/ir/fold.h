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

bool is_never_null(const Instruction* pointer);

// The class of an object, where the instruction that made it tells.
vm::Type* exact_class_of(const Instruction* object);

}  // namespace hunch::jit
