#include "jit/analysis/invariance.h"

#include <algorithm>

namespace hunch::jit {

bool survives(const Instruction* instruction, const Writes& writes, const Aliasing& aliasing) {
  if (!is_repeatable(instruction)) return false;
  return !instruction->has_effect(effect::reads) || !aliasing.may_change(writes, location_of(instruction));
}

Invariance::Invariance(const Aliasing& aliasing, std::span<Block* const> blocks)
    : blocks_(blocks.begin(), blocks.end()) {
  std::sort(blocks_.begin(), blocks_.end());
  const Writes writes = writes_of(blocks);
  for (const Block* block : blocks) {
    for (const Instruction* instruction : *block) {
      const bool is_idempotent = instruction->is(Opcode::Branch) || instruction->is(Opcode::InitializeClass);
      if (!is_idempotent && !survives(instruction, writes, aliasing)) continue;
      const std::span<Instruction*> operands = instruction->operands();
      if (std::all_of(operands.begin(), operands.end(),
                      [&](const Instruction* value) { return is_invariant(value); })) {
        invariant_.insert(std::lower_bound(invariant_.begin(), invariant_.end(), instruction), instruction);
      }
    }
  }
}

bool Invariance::is_invariant(const Instruction* instruction) const {
  return !std::binary_search(blocks_.begin(), blocks_.end(), instruction->block) ||
         std::binary_search(invariant_.begin(), invariant_.end(), instruction);
}

}  // namespace hunch::jit
