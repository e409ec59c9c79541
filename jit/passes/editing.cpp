#include "jit/passes/editing.h"

#include "jit/ir/dominators.h"

namespace hunch::jit {

using enum Opcode;

bool remove_unreachable_blocks(Graph& graph) {
  std::vector<Block*> reachable = reverse_postorder(graph);
  const bool changed = reachable.size() != graph.blocks.size();
  if (changed) {
    std::vector<uint8_t> is_reachable(graph.block_id_limit());
    for (const Block* block : reachable) is_reachable[block->id] = true;
    for (Block* block : reachable) {
      for (size_t i = block->predecessors.size(); i-- > 0;) {
        if (!is_reachable[block->predecessors[i]->id]) remove_predecessor(block, i);
      }
    }
  }
  graph.blocks = std::move(reachable);
  return changed;
}

void remove_predecessor(Block* block, size_t index) {
  block->predecessors.erase(index);
  for (Instruction* phi = block->first; phi && phi->is(Phi); phi = phi->next) {
    Instruction** inputs = phi->operand_storage;
    std::copy(inputs + index + 1, inputs + phi->operand_count, inputs + index);
    phi->operand_count--;
  }
}

void redirect_edge(Graph& graph, Block* from, size_t successor_index, Block* twin) {
  Block* target = from->successor(successor_index);
  const size_t index = target->index_of_predecessor(from);
  const Instruction* old_phi = target->first;
  add_predecessor(graph, twin, from, [&](const Instruction*) {
    Instruction* input = old_phi->operand(index);
    old_phi = old_phi->next;
    return input;
  });
  remove_predecessor(target, index);
  from->successors[successor_index].target = twin;
}

Block* split_edge(Graph& graph, Block* from, size_t successor_index) {
  Block* target = from->successor(successor_index);
  Block* middle = graph.add_block(nullptr);
  from->successors[successor_index].target = middle;
  middle->predecessors.push_back(graph.arena, from);
  middle->successors.push_back(graph.arena, {target, 1});
  target->predecessors[target->index_of_predecessor(from)] = middle;
  middle->insert(graph.make(Jump, ValueType::Void), nullptr);
  middle->last->origin = from->last->origin;
  return middle;
}

void keep_only_successor(Block* block, size_t successor_index) {
  for (size_t i = block->successors.size(); i-- > 0;) {
    if (i != successor_index) remove_edge(block, i);
  }
  block->successors[0] = {block->successor(0), 1};
  block->last->opcode = Jump;
  block->last->operand_count = 0;
}

void settle(Graph& graph, Instruction* comparison, bool outcome) {
  comparison->condition = outcome ? Condition::Equal : Condition::NotEqual;
  comparison->set_operand(0, graph.i32(0));
  comparison->set_operand(1, graph.i32(0));
}

Instruction* reinterpret(Builder& builder, Instruction* value, Scalar scalar) {
  const ValueType type = value_type_of(scalar);
  if (value->type == type) return builder.narrow(scalar, value);
  if (is_float(type) || is_float(value->type)) return builder.emit(Bitcast, type, {value});
  return type == ValueType::Byref ? value : builder.emit(Retype, type, {value});
}

Instruction* start_of_body(const Block* block) {
  Instruction* instruction = block->first;
  while (instruction->opcode >= Parameter && instruction->opcode <= UnwindTarget) instruction = instruction->next;
  return instruction;
}

float weight_of_edges(const Block* from, const Block* to) {
  float weight = 0;
  for (const Edge& edge : from->successors) weight += edge.target == to ? from->weight * edge.probability : 0;
  return weight;
}

size_t count_instructions(std::span<Block* const> blocks) {
  size_t count = 0;
  for (const Block* block : blocks) {
    for (const Instruction* instruction : *block) count += instruction->is(Phi) ? 0 : 1;
  }
  return count;
}

bool has_effect(const Block* block, uint8_t effects) {
  for (const Instruction* instruction : *block) {
    if (instruction->has_effect(effects)) return true;
  }
  return false;
}

bool is_managed_call(const Instruction* instruction) {
  return instruction->is(SideExit) || (instruction->is(Call) && instruction->call->kind <= CallKind::Indirect);
}

bool has_managed_call(const Block* block) {
  for (const Instruction* instruction : *block) {
    if (is_managed_call(instruction)) return true;
  }
  return false;
}

}  // namespace hunch::jit
