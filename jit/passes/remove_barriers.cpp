#include "jit/passes/remove_barriers.h"

#include "jit/analysis/slot_uses.h"
#include "jit/ir/dominators.h"
#include "vm/jit_interface/classes.h"

namespace hunch::jit {

using enum Opcode;

namespace {

// A large object may start out old.
constexpr uint32_t max_young_size_in_bytes = 1024;

bool starts_young(const Instruction* instruction) {
  if (instruction->is(NewObject)) return vm::shape_of(instruction->class_type).base_size <= max_young_size_in_bytes;
  if (!instruction->is(NewVector) || !instruction->operand(0)->is_integer()) return false;
  const auto length = static_cast<uint64_t>(instruction->operand(0)->immediate);
  return length <= max_young_size_in_bytes / std::max(vm::shape_of(instruction->class_type).component_size, 1U);
}

}  // namespace

bool remove_barriers(Graph& graph) {
  bool changed = false;
  // Each allocation may collect, so only the latest object is sure to be young.
  std::vector<const Instruction*> young_after(graph.block_id_limit());
  for (const Block* block : reverse_postorder(graph)) {
    const Instruction* young = block->predecessors.empty() ? nullptr : young_after[block->predecessors[0]->id];
    for (const Block* predecessor : block->predecessors) {
      if (young_after[predecessor->id] != young) young = nullptr;
    }
    for (Instruction* instruction : *block) {
      if (instruction->has_effect(effect::collects)) {
        young = starts_young(instruction) ? instruction : nullptr;
      } else if (instruction->has(Flag::Barrier) && strip_offsets(instruction->operand(0)).base == young) {
        instruction->clear(Flag::Barrier);
        changed = true;
      }
    }
    young_after[block->id] = young;
  }
  return changed;
}

}  // namespace hunch::jit
