#include "jit/passes/flatten_loops.h"

#include <algorithm>

#include "jit/analysis/induction.h"
#include "jit/ir/fold.h"
#include "jit/passes/control_flow.h"
#include "jit/passes/duplication.h"
#include "jit/passes/editing.h"
#include "jit/passes/loop_copying.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {

namespace {

// How often the branch that ends `block` runs until it leaves the loop. 0 if that is unknown, or too often.
size_t count_tests(Graph& graph, const Block* block, const Loop& loop, const Loops& loops) {
  const Instruction* branch = block->last;
  if (!branch->is(Opcode::Branch) || !branch->operand(1)->is_integer()) return 0;
  const bool stays_if_true = loops.contains(loop, block->successor(0));
  Instruction* tested = branch->operand(0);
  const bool is_offset = tested->is(Opcode::Add) && tested->operand(1)->is_integer();
  Instruction* phi = is_offset ? tested->operand(0) : tested;
  if (!phi->is(Opcode::Phi) || phi->block != loop.header || is_traced(phi->type) ||
      stays_if_true == loops.contains(loop, block->successor(1)))
    return 0;
  const std::optional<Induction> counter = induction_of(phi);
  if (!counter || !counter->start || !counter->start->is_integer()) return 0;
  uint64_t value = static_cast<uint64_t>(counter->start->immediate) + (is_offset ? tested->operand(1)->immediate : 0);
  // A test at the top runs once more than the body does.
  for (size_t count = 1; count <= tuning::max_flattened_trips + (is_offset ? 0 : 1); count++, value += counter->step) {
    const Instruction* left = graph.constant(phi->type, static_cast<int64_t>(value));
    if (decide(branch->condition, left, branch->operand(1)) == !stays_if_true) return count;
  }
  return 0;
}

size_t count_copies(Graph& graph, const Loop& loop, ControlFlow& flow) {
  if (!loop.is_innermost || loop.header->weight < tuning::min_weight_to_copy) return 0;
  size_t count = 0;
  for (const Block* block : loop.blocks) {
    if (count == 0 && runs_every_trip(block, loop, flow.dominators()))
      count = count_tests(graph, block, loop, flow.loops());
  }
  const auto has_usual_call = [&](const Block* block) {
    return block->weight >= tuning::frequent_block_share * loop.header->weight && has_managed_call(block);
  };
  const bool is_worth_it = count != 0 && count * count_instructions(loop.blocks) <= tuning::max_flattened_size &&
                           std::ranges::none_of(loop.blocks, has_usual_call);
  return is_worth_it ? count : 0;
}

}  // namespace

bool flatten_loops(Graph& graph, ControlFlow& flow) {
  if (!flow.dominators().has_cycle()) return false;
  for (const Loop& loop : flow.loops()) {
    const size_t count = count_copies(graph, loop, flow);
    if (count == 0) continue;
    isolate_blocks(graph, loop.blocks);
    for (size_t i = 0; i < count; i++) peel_first_trip(graph, loop, flow.loops());
    flow.note_change();
    return true;
  }
  return false;
}

}  // namespace hunch::jit
