#include "jit/passes/loop_tail_recursion.h"

#include <algorithm>

#include "jit/passes/editing.h"

namespace hunch::jit {

using enum Opcode;

namespace {

bool is_recursion(const Instruction* call) {
  const InlineFrame* frame = call->origin.frame;
  return call->is(Call) && call->call->kind == CallKind::Direct &&
         call->call->method == (frame ? frame->method : nullptr);
}

// The Return that ends the block, or that is all there is to the next.
const Instruction* return_after(const Block* block) {
  const Instruction* next = block->last->is(Jump) ? start_of_body(block->successor(0)) : block->last;
  return next->is(Return) ? next : nullptr;
}

Instruction* tail_recursion_in(const Block* block) {
  const Instruction* way_out = return_after(block);
  Instruction* call = block->last->previous;
  while (call && call->is(CallResult)) call = call->previous;
  if (!way_out || block->region || !call || !is_recursion(call)) return nullptr;
  for (size_t i = 0; i < way_out->operand_count; i++) {
    const Instruction* result = way_out->operand(i);
    if (way_out->block != block && result->block == way_out->block)
      result = result->operand(result->block->index_of_predecessor(block));
    const bool is_own =
        i == 0 ? result == call
               : result->is(CallResult) && result->operand(0) == call && result->immediate == static_cast<int64_t>(i);
    if (!is_own) return nullptr;
  }
  return call;
}

bool has_been_seen_to_return(const Graph& graph) {
  std::vector<uint8_t> is_reached(graph.block_id_limit());
  for (std::vector<const Block*> pending = {graph.entry()}; !pending.empty();) {
    const Block* block = pending.back();
    pending.pop_back();
    if (tail_recursion_in(block)) continue;
    if (block->last->is(Return)) return true;
    for (const Edge& edge : block->successors) {
      if (!edge.unseen_count && !std::exchange(is_reached[edge.target->id], true)) pending.push_back(edge.target);
    }
  }
  return false;
}

// Leaves the entry with its poll and new parameters. The old ones become the phis of the block returned.
Block* add_header(Graph& graph) {
  Block* entry = graph.entry();
  Builder builder(graph);
  builder.origin = entry->first->origin;
  builder.move_to(graph.make_block(nullptr));
  for (Instruction* old : *entry) {
    if (!old->is(Parameter)) break;
    graph.append_operand(old, builder.add(graph.clone(old)));
    old->opcode = Phi;
    old->flags = Flag::None;
    old->immediate = 0;
  }
  builder.emit(Poll, ValueType::Void);
  builder.jump(entry);
  graph.blocks.insert(graph.blocks.begin(), builder.block());
  return entry;
}

}  // namespace

bool loop_tail_recursion(Graph& graph) {
  if (!graph.slots.empty() || std::ranges::none_of(graph.blocks, tail_recursion_in) || graph.contains(StackAllocate) ||
      !has_been_seen_to_return(graph))
    return false;
  Block* header = add_header(graph);
  for (Block* block : graph.blocks) {
    Instruction* call = tail_recursion_in(block);
    if (!call) continue;
    if (!block->successors.empty()) remove_edge(block, 0);
    while (call->next) remove(call->next);
    remove(call);
    for (Instruction* phi = header->first; phi->is(Phi); phi = phi->next)
      graph.append_operand(phi, call->operand(phi->operand(0)->immediate));
    Builder builder(graph);
    builder.origin = call->origin;
    builder.move_to(block);
    builder.jump(header);
  }
  remove_unreachable_blocks(graph);
  return true;
}

}  // namespace hunch::jit
