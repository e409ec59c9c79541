#include "jit/exits/resume_at_exit.h"

#include <algorithm>
#include <deque>

#include "jit/analysis/loops.h"
#include "jit/passes/duplication.h"
#include "jit/passes/editing.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {

using enum Opcode;

namespace {

Instruction* keep_only_exit(const Graph& graph, uint32_t number) {
  Instruction* kept = nullptr;
  for (const Block* block : graph.blocks) {
    if (!block->is_side_exit() || block->successors.empty()) continue;
    Instruction* exit = block->last->previous;
    if (exit->immediate == number) {
      kept = exit;
    } else {
      remove(exit);
    }
  }
  return kept;
}

// With every block isolated, each operand of the exit is a load from a slot, or the address of one in the old frame.
Block* receive_operands(Graph& graph, Instruction* exit) {
  Builder builder(graph);
  builder.origin = exit->origin;
  builder.move_to(graph.make_block(nullptr));
  const std::span<ValueType> types = graph.arena.array<ValueType>(exit->operand_count);
  std::vector<Instruction*> parameters;
  for (size_t i = 0; i < types.size(); i++) {
    types[i] = exit->operand(i)->type;
    parameters.push_back(builder.emit_with_immediate(Parameter, types[i], {}, static_cast<int64_t>(i)));
  }
  graph.parameter_types = types;
  for (size_t i = 0; i < types.size(); i++) {
    Instruction* operand = exit->operand(i);
    if (operand->is(Load)) {
      builder.store(operand->scalar, operand->operand(0), operand->immediate, parameters[i]);
      continue;
    }
    parameters[i]->set(Flag::NotNull);
    operand->replacement = parameters[i];
    std::erase(graph.slots, operand->slot);
  }
  remove(exit);
  return builder.block();
}

// The loops around a block, from the outside in. One too large to copy is entered in the middle.
std::vector<const Loop*> loops_to_finish(const Block* block, const Loops& loops) {
  std::vector<const Loop*> nest;
  size_t size = 0;
  for (const Loop* loop = loops.loop_of(block); loop; loop = loop->parent) {
    size += count_instructions(loop->blocks);
    if (size <= tuning::max_resumed_loops_size) nest.insert(nest.begin(), loop);
  }
  return nest;
}

// Returns the block's twin in a copy of the innermost loop, in a copy of the next, and so on.
Block* copy_first_trips(Graph& graph, Block* start, std::span<const Loop* const> nest) {
  std::deque<BlockCopies> copies;
  const auto twin_of = [&](Block* block) {
    for (const BlockCopies& copy : copies) block = copy.copy_of(block);
    return block;
  };
  for (const Loop* loop : nest) {
    std::vector<Block*> blocks(loop->blocks.size());
    std::ranges::transform(loop->blocks, blocks.begin(), twin_of);
    copies.emplace_back(graph, blocks).return_to_original(blocks.front());
  }
  return twin_of(start);
}

}  // namespace

void resume_at_exit(Graph& graph, uint32_t number) {
  Instruction* exit = keep_only_exit(graph, number);
  Block* start = exit->block;
  const Loops loops(graph, Dominators(graph));
  isolate_blocks(graph, std::vector(graph.blocks));
  Builder builder(graph);
  builder.origin = exit->origin;
  builder.move_to(receive_operands(graph, exit));
  builder.jump(copy_first_trips(graph, start, loops_to_finish(start, loops)));
  graph.blocks.insert(graph.blocks.begin(), builder.block());
  remove_unreachable_blocks(graph);
}

}  // namespace hunch::jit
