#include "jit/passes/duplication.h"

#include "jit/analysis/liveness.h"
#include "jit/passes/editing.h"

namespace hunch::jit {

namespace {

// The store waits for the end of the block. No landing pad can miss it, since none may use a thrower's values.
Instruction* store_in_new_slot(Graph& graph, Instruction* value) {
  Instruction* slot = graph.add_slot(vm::layout_of(scalar_of(value->type)));
  Builder(graph, value->block->last).store(scalar_of(value->type), slot, 0, value);
  return slot;
}

}  // namespace

void isolate_blocks(Graph& graph, std::span<Block* const> blocks) {
  std::vector<uint8_t> is_isolated(graph.block_id_limit());
  for (const Block* block : blocks) is_isolated[block->id] = true;
  std::vector<Instruction*> slots(graph.instruction_id_limit());
  for (const Block* block : graph.blocks) {
    for (Instruction* user : *block) {
      for (size_t i = 0; i < user->operand_count; i++) {
        Instruction* value = user->operand(i);
        if (!value->block || !is_isolated[value->block->id] || value->block == block_of_use(user, i)) continue;
        Instruction*& slot = slots[value->id];
        if (!slot) slot = store_in_new_slot(graph, value);
        Builder builder(graph, user->is(Opcode::Phi) ? block_of_use(user, i)->last : user);
        user->set_operand(i, builder.load(scalar_of(value->type), slot));
      }
    }
  }
}

BlockCopies::BlockCopies(Graph& graph, std::span<Block* const> originals) : graph_(graph) {
  for (const Block* original : originals) blocks_[original] = graph.add_block(nullptr);
  for (Block* original : originals) {
    copy_of(original)->region = copy_of(original->region);
    copy_of(original)->weight = original->weight;
    copy_instructions(original);
  }
  for (Block* original : originals) copy_edges(original);
}

Block* BlockCopies::copy_of(Block* block) const {
  const auto found = blocks_.find(block);
  return found == blocks_.end() ? block : found->second;
}

Region* BlockCopies::copy_of(Region* region) {
  if (!region || !blocks_.contains(region->landing_pad)) return region;
  if (const auto found = regions_.find(region); found != regions_.end()) return found->second;
  auto* copy = graph_.arena.make<Region>(*region);
  copy->landing_pad = copy_of(region->landing_pad);
  copy->parent = copy_of(region->parent);
  return regions_[region] = copy;
}

Instruction* BlockCopies::copy_of(Instruction* value, const Block* user) const {
  return value->block == user ? values_.at(value) : value;
}

void BlockCopies::copy_instructions(Block* original) {
  Block* block = copy_of(original);
  for (const Instruction* instruction : *original) {
    Instruction* copy = graph_.clone(instruction);
    if (copy->is(Opcode::Phi)) copy->operand_count = 0;
    for (Instruction*& operand : copy->operands()) operand = copy_of(operand, original);
    block->insert(copy, nullptr);
    if (copy->type != ValueType::Void) values_[instruction] = copy;
  }
}

void BlockCopies::copy_edges(Block* original) {
  Block* block = copy_of(original);
  for (const Edge& edge : original->successors) {
    const size_t index = edge.target->index_of_predecessor(original);
    const Instruction* old_phi = edge.target->first;
    add_predecessor(graph_, copy_of(edge.target), block, [&](const Instruction*) {
      Instruction* input = old_phi->operand(index);
      old_phi = old_phi->next;
      return copy_of(input, original);
    });
    block->successors.push_back(graph_.arena, {copy_of(edge.target), edge.probability, edge.unseen_count});
  }
}

void BlockCopies::return_to_original(Block* original) const {
  const Block* copy = copy_of(original);
  while (!copy->predecessors.empty()) {
    Block* from = copy->predecessors[0];
    size_t index = 0;
    while (from->successor(index) != copy) index++;
    redirect_edge(graph_, from, index, original);
  }
}

void BlockCopies::enter(Block* from, Block* original) const {
  for (size_t i = 0; i < from->successors.size(); i++) {
    if (from->successor(i) == original) redirect_edge(graph_, from, i, copy_of(original));
  }
}

}  // namespace hunch::jit
