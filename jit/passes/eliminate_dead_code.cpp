#include "jit/passes/eliminate_dead_code.h"

#include "jit/ir/graph.h"

namespace hunch::jit {

bool eliminate_dead_code(Graph& graph) {
  std::vector<uint8_t> is_needed(graph.instruction_id_limit());
  std::vector<const Instruction*> pending;
  const auto need = [&](const Instruction* instruction) {
    if (is_needed[instruction->id]) return;
    is_needed[instruction->id] = true;
    pending.push_back(instruction);
  };
  for (const Block* block : graph.blocks) {
    for (const Instruction* instruction : *block) {
      if (instruction->is(Opcode::Call) ? !instruction->call->is_droppable : instruction->has_effect(effect::kept))
        need(instruction);
      while (!pending.empty()) {
        const Instruction* user = pending.back();
        pending.pop_back();
        for (const Instruction* operand : user->operands()) need(operand);
      }
    }
  }
  bool changed = false;
  for (const Block* block : graph.blocks) {
    for (Instruction* instruction : *block) {
      if (is_needed[instruction->id]) continue;
      remove(instruction);
      changed = true;
    }
  }
  return changed;
}

}  // namespace hunch::jit
