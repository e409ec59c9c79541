#pragma once

#include "jit/ir/builder.h"

// Small changes to a graph that several passes make.
namespace hunch::jit {

// Also puts `graph.blocks` in reverse postorder. Returns whether any block went.
bool remove_unreachable_blocks(Graph& graph);

// Adds an edge's worth of inputs: `from` becomes a predecessor of `to`, whose phis take `input_for(phi)`.
template <typename InputFor>
void add_predecessor(Graph& graph, Block* to, Block* from, const InputFor& input_for) {
  for (Instruction* phi = to->first; phi && phi->is(Opcode::Phi); phi = phi->next) {
    graph.append_operand(phi, input_for(phi));
  }
  to->predecessors.push_back(graph.arena, from);
}

// Drops the `index`th predecessor of `block`, and its input from each phi.
void remove_predecessor(Block* block, size_t index);

// Points an edge at `twin`, whose phis match those of its present target one for one and take over their inputs.
void redirect_edge(Graph& graph, Block* from, size_t successor_index, Block* twin);

// Puts a new block, in no region, on an edge.
Block* split_edge(Graph& graph, Block* from, size_t successor_index);

// Turns the block's branch or switch into a jump to one of its successors.
void keep_only_successor(Block* block, size_t successor_index);

// Makes a comparison come out one way, by giving it constant operands. `simplify_flow` then removes a dead edge.
void settle(Graph& graph, Instruction* comparison, bool outcome);

// `value` as a load of `scalar` would see it after a store of the same size.
Instruction* reinterpret(Builder& builder, Instruction* value, Scalar scalar);

// The first instruction that is not tied to the start of the block, as phis and a pad's Catch are.
Instruction* start_of_body(const Block* block);

// How often `from` goes straight on to `to`.
float weight_of_edges(const Block* from, const Block* to);

size_t count_instructions(std::span<Block* const> blocks);
bool has_effect(const Block* block, uint8_t effects);
bool is_managed_call(const Instruction* instruction);
bool has_managed_call(const Block* block);

}  // namespace hunch::jit
