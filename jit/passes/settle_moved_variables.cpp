#include "jit/passes/settle_moved_variables.h"

#include <utility>

#include "jit/passes/editing.h"

namespace hunch::jit {

bool settle_moved_variables(Graph& graph) {
  if (graph.moved_variables.empty()) return false;
  for (const Block* block : graph.blocks) {
    for (Instruction* instruction : *block) {
      if (instruction->is(Opcode::Witness)) remove(instruction);
    }
  }
  for (const auto [address, old_offset] : std::exchange(graph.moved_variables, {})) {
    if (std::erase(graph.slots, address->slot) == 0) continue;
    // The copy that moved it has kept the frame pointer, and now changes nothing.
    Instruction* frame = graph.entry()->first;
    Instruction* body = frame;
    while (body->is(Opcode::Parameter)) body = body->next;
    address->replacement = Builder(graph, body).address(frame, old_offset);
  }
  return true;
}

}  // namespace hunch::jit
