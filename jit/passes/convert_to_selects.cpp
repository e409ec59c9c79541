#include "jit/passes/convert_to_selects.h"

#include "jit/analysis/aliasing.h"
#include "jit/passes/editing.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {

using enum Opcode;

namespace {

bool is_cheap(const Instruction* instruction) {
  return instruction->effects() == effect::pure && is_repeatable(instruction) &&
         (instruction->type == ValueType::I32 || instruction->type == ValueType::I64) && !instruction->is(FloatToInt) &&
         !instruction->is(Mul) && !instruction->is(MulHigh);
}

// Whether `block` is one side of a choice, and may as well run on the other side too.
bool is_arm(const Block* block) {
  if (block->predecessors.size() != 1 || !block->last->is(Jump)) return false;
  size_t count = 0;
  for (const Instruction* instruction = block->first; instruction != block->last; instruction = instruction->next) {
    if (!is_cheap(instruction) || ++count > tuning::max_select_arm_size) return false;
  }
  return true;
}

bool convert(Graph& graph, Block* block) {
  Instruction* branch = block->last;
  if (!branch->is(Branch) || is_float(branch->operand(0)->type)) return false;
  if (std::min(block->successors[0].probability, block->successors[1].probability) < tuning::min_select_probability)
    return false;
  // The block from which each side enters the join.
  Block* sides[2];
  Block* joins[2];
  for (size_t i = 0; i < 2; i++) {
    Block* next = block->successor(i);
    sides[i] = is_arm(next) ? next : block;
    joins[i] = is_arm(next) ? next->successor(0) : next;
  }
  const Block* join = joins[0];
  if (join != joins[1] || sides[0] == sides[1]) return false;
  const size_t if_true = join->index_of_predecessor(sides[0]);
  const size_t if_false = join->index_of_predecessor(sides[1]);
  size_t selects = 0;
  for (const Instruction* phi = join->first; phi->is(Phi); phi = phi->next) {
    if (phi->operand(if_true) != phi->operand(if_false) &&
        (uses_float_register(phi->type) || ++selects > tuning::max_selects))
      return false;
  }

  for (const Block* side : sides) {
    while (side != block && side->first != side->last) {
      Instruction* instruction = side->first;
      remove(instruction);
      block->insert(instruction, branch);
    }
  }
  Builder builder(graph, branch);
  for (const Instruction* phi = join->first; phi->is(Phi); phi = phi->next) {
    if (phi->operand(if_true) == phi->operand(if_false)) continue;
    Instruction* select = graph.make(
        Select, phi->type, {branch->operand(0), branch->operand(1), phi->operand(if_true), phi->operand(if_false)});
    select->condition = branch->condition;
    phi->set_operand(if_true, builder.add(select));
  }
  keep_only_successor(block, 0);
  return true;
}

}  // namespace

bool convert_to_selects(Graph& graph) {
  bool changed = false;
  for (Block* block : graph.blocks) changed |= convert(graph, block);
  return changed;
}

}  // namespace hunch::jit
