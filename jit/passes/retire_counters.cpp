#include "jit/passes/retire_counters.h"

#include "base/bits.h"
#include "jit/analysis/induction.h"
#include "jit/passes/control_flow.h"

namespace hunch::jit {

using enum Opcode;

namespace {

// next = counter + step, which the way round gives to the counter's phi.
struct Step {
  Instruction* next;
  int64_t step;
};

Step as_step(Instruction* value) {
  const bool is_sum = value->is(Add) && value->operand(1)->is_integer() && !is_traced(value->operand(0)->type);
  if (!is_sum || !fits_int32(value->operand(1)->immediate)) return {};
  const Instruction* phi = value->operand(0);
  const bool goes_round = phi->is(Phi) && std::ranges::count(phi->operands(), value) != 0;
  return goes_round ? Step{value, value->operand(1)->immediate} : Step{};
}

Instruction* less_step(Graph& graph, const Instruction* constant, Step step) {
  return graph.constant(constant->type, static_cast<int64_t>(static_cast<uint64_t>(constant->immediate) - step.step));
}

// i + 5 => next + 4        [base + i * 4] => [base + next * 4 - 4]
bool absorb_step(Graph& graph, Instruction* user, size_t index, Step step) {
  if (user->is(Add) && index == 0 && user->operand(1)->is_integer()) {
    user->set_operand(1, less_step(graph, user->operand(1), step));
    if (user->operand(1)->is_integer(0)) replace(user, step.next);
  } else {
    const bool is_index = (user->is(Load) || user->is(Store) || user->is(Address)) && user->index() &&
                          index + 1 == user->operand_count && !(user->previous && user->previous->is(NullCheck));
    if (!is_index || !fits_int32(user->immediate - step.step * user->scale)) return false;
    user->immediate -= step.step * user->scale;
  }
  user->set_operand(index, step.next);
  return true;
}

void undo_step_for(Graph& graph, Instruction* user, size_t index, Step step) {
  const ValueType type = step.next->type;
  Instruction* old = graph.make(Add, type, {step.next, less_step(graph, graph.zero(type), step)});
  old->origin = user->origin;
  user->block->insert(old, user);
  user->set_operand(index, old);
}

}  // namespace

bool retire_counters(Graph& graph, ControlFlow& flow) {
  const Dominators& dominators = flow.dominators();
  const Loops& loops = flow.loops();
  std::vector<Step> steps(graph.instruction_id_limit());  // By counter, once the walk has passed its step.
  bool changed = false;
  for (const Block* block : dominators.order()) {
    for (Instruction* user : *block) {
      if (const Step step = as_step(user); step.next) {
        if (loops.loop_headed_by(user->operand(0)->block)) steps[user->operand(0)->id] = step;
        continue;
      }
      for (size_t i = 0; i < user->operand_count && user->block && !user->is(Phi); i++) {
        const Instruction* counter = user->operand(i);
        const Step step = counter->is(Phi) ? steps[counter->id] : Step{};
        if (!step.next || !dominators.dominates(step.next->block, block)) continue;
        if (absorb_step(graph, user, i, step)) {
          changed = true;
        } else if (!loops.contains(*loops.loop_headed_by(counter->block), block) &&
                   block->weight < counter->block->weight / 2) {
          undo_step_for(graph, user, i, step);
          changed = true;
        }
      }
    }
  }
  return changed;
}

}  // namespace hunch::jit
