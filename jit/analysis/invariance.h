#pragma once

#include "jit/analysis/aliasing.h"

namespace hunch::jit {

// Finds the values that are the same on every trip through some blocks of a loop.
class Invariance {
 public:
  // `blocks` are in reverse postorder.
  Invariance(const Aliasing& aliasing, std::span<Block* const> blocks);

  // Of a check or a branch, whether its outcome is. Whatever lies outside the blocks is invariant.
  bool is_invariant(const Instruction* instruction) const;

 private:
  std::vector<const Block*> blocks_;  // Sorted.
  std::vector<const Instruction*> invariant_;
};

// Whether a load or any other repeatable instruction gives the same result after `writes`.
bool survives(const Instruction* instruction, const Writes& writes, const Aliasing& aliasing);

}  // namespace hunch::jit
