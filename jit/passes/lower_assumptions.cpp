#include "jit/passes/lower_assumptions.h"

#include <algorithm>

#include "jit/ir/graph.h"

namespace hunch::jit {

using enum Opcode;

namespace {

void sink_null_check(Graph& graph, Block* block, const Instruction* object) {
  Instruction* check = block->last->previous;
  while (check && check->effects() == effect::pure) check = check->previous;
  const auto can_take_it = [&](const Edge& edge) {
    return edge.target->predecessors.size() == 1 && edge.target->region == block->region &&
           !edge.target->first->is(Phi);
  };
  if (!check || !check->is(NullCheck) || check->operand(0) != object ||
      !std::ranges::all_of(block->successors, can_take_it))
    return;
  for (const Edge& edge : block->successors) edge.target->insert(graph.clone(check), edge.target->first);
  remove(check);
}

}  // namespace

bool lower_assumptions(Graph& graph) {
  bool changed = false;
  for (Block* block : graph.blocks) {
    Instruction* branch = block->last;
    if (!branch->is(Branch) || branch->condition > Condition::NotEqual) continue;
    const Instruction* assumption = branch->operand(0);
    if (!assumption->is(Assume) || !branch->operand(1)->is_integer(0)) continue;
    if (branch->condition == Condition::Equal) std::swap(block->successors[0], block->successors[1]);
    branch->opcode = IdleJump;
    branch->immediate = assumption->immediate;
    branch->operand_count = 0;
    sink_null_check(graph, block, assumption->operand(0));
    changed = true;
  }
  return changed;
}

}  // namespace hunch::jit
