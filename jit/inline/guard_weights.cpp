#include "jit/inline/guard_weights.h"

#include "jit/inline/candidates.h"

namespace hunch::jit {

std::vector<float> weigh_guards(const Graph& graph, std::span<const Guess> guesses) {
  std::vector<float> weights(guesses.size());
  for (const Block* block : graph.blocks) {
    const Instruction* branch = block->last;
    if (!branch->is(Opcode::Branch) || !branch->operand(1)->is_constant()) continue;
    const bool is_assumed = branch->operand(0)->is(Opcode::Assume);
    const Instruction* expected = branch->operand(1);
    if (!is_assumed && expected->symbol != Symbol::Type && expected->symbol != Symbol::Method) continue;
    for (size_t i = 0; i < guesses.size(); i++) {
      const Guess& guess = guesses[i];
      const bool is_its_key = is_assumed                         ? guess.is_assumed
                              : expected->symbol == Symbol::Type ? expected->class_type == guess.receiver
                                                                 : without_stubs(expected->method) == guess.target;
      if (is_its_key && guess.il_offset == branch->origin.plain_offset() &&
          guess.method == without_stubs(branch->origin.frame->method))
        weights[i] += block->weight;
    }
  }
  return weights;
}

}  // namespace hunch::jit
