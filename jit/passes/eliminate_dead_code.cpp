#include "jit/passes/eliminate_dead_code.h"

#include <ranges>
#include <utility>

#include "jit/ir/graph.h"

namespace hunch::jit {

// Going backwards meets most users before what they use, so one walk is enough but for values that go round a loop.
bool eliminate_dead_code(Graph& graph) {
  enum class State : uint8_t { Unseen, Needed, PassedOver };
  std::vector<State> states(graph.instruction_id_limit());
  std::vector<Instruction*> passed_over;
  std::vector<const Instruction*> recalled;
  const auto need_operands = [&](const Instruction* user) {
    for (uint32_t i = 0; i < user->operand_count; i++) {
      const Instruction* operand = user->operand(i);
      if (std::exchange(states[operand->id], State::Needed) == State::PassedOver) recalled.push_back(operand);
    }
  };
  for (const Block* block : std::views::reverse(graph.blocks)) {
    for (Instruction* instruction = block->last; instruction; instruction = instruction->previous) {
      if (states[instruction->id] == State::Needed ||
          (instruction->is(Opcode::Call) ? !instruction->call->is_droppable : instruction->has_effect(effect::kept))) {
        need_operands(instruction);
      } else {
        states[instruction->id] = State::PassedOver;
        passed_over.push_back(instruction);
      }
    }
  }
  while (!recalled.empty()) {
    const Instruction* user = recalled.back();
    recalled.pop_back();
    need_operands(user);
  }
  std::erase_if(passed_over, [&](const Instruction* instruction) { return states[instruction->id] == State::Needed; });
  for (Instruction* instruction : passed_over) remove(instruction);
  return !passed_over.empty();
}

}  // namespace hunch::jit
