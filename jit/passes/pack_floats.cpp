#include "jit/passes/pack_floats.h"

#include <algorithm>

#include "jit/ir/vector_builder.h"
#include "jit/passes/editing.h"

namespace hunch::jit {

using enum Opcode;

namespace {

constexpr uint32_t lane_count = 4;

using Lanes = std::vector<Instruction*>;

VectorBuilder floats(Builder& builder) { return {builder, ValueType::V128, Scalar::F32}; }
// Two floats move as one double.
VectorBuilder pairs(Builder& builder) { return {builder, ValueType::V128, Scalar::F64}; }

// The vector of which `value` is that lane, or null.
Instruction* vector_with_lane(const Instruction* value, size_t lane) {
  const bool is_lane = value->is(ExtractLane) && value->scalar == Scalar::F32 && std::cmp_equal(value->immediate, lane);
  return is_lane ? value->operand(0) : nullptr;
}

// Whether `access` is like `first`, that many floats further on.
bool is_neighbour(const Instruction* access, const Instruction* first, size_t distance) {
  return access->opcode == first->opcode && access->scalar == Scalar::F32 && !access->has(Flag::Volatile) &&
         access->operand(0) == first->operand(0) && access->index() == first->index() &&
         access->scale == first->scale && std::cmp_equal(access->immediate - first->immediate, 4 * distance);
}

bool follows_with_no_write(const Instruction* earlier, const Instruction* later) {
  while (earlier && earlier != later && !earlier->has_effect(effect::writes)) earlier = earlier->next;
  return earlier == later;
}

// A copy of `first` for `count` floats, which is not yet in a block.
Instruction* widened(Graph& graph, const Instruction* first, size_t count) {
  Instruction* wide = graph.clone(first);
  wide->scalar = count == lane_count ? Scalar::V128 : Scalar::F64;
  if (wide->is(Load)) wide->type = value_type_of(wide->scalar);
  return wide;
}

bool pack_loads(Graph& graph, Instruction* join) {
  const Instruction* first = join->operand(0);
  if (!first->is(Load) || !is_neighbour(first, first, 0) || first->operand(0)->is(SlotAddress)) return false;
  size_t count = 1;
  while (count < join->operand_count && is_neighbour(join->operand(count), first, count) &&
         follows_with_no_write(join->operand(count - 1), join->operand(count))) {
    count++;
  }
  if (count < 2) return false;
  if (count < lane_count) count = 2;
  Builder builder(graph, join->operand(count - 1));
  Instruction* vector = builder.add(widened(graph, first, count));
  if (count < lane_count) vector = pairs(builder).emit(Splat, {vector});
  builder.move_to(join->block, join);
  for (size_t i = count; i < join->operand_count; i++) vector = floats(builder).insert(vector, i, join->operand(i));
  replace(join, vector);
  return true;
}

// The stores that start at `first` and write one vector's lanes in order, or else constants, with nothing but
// arithmetic between them.
Lanes stores_from(Instruction* first) {
  const Instruction* vector = vector_with_lane(first->operand(1), 0);
  Lanes stores;
  for (Instruction* next = first; stores.size() < lane_count; next = next->next) {
    if (next->effects() == effect::pure) continue;
    if (!is_neighbour(next, first, stores.size())) break;
    const Instruction* value = next->operand(1);
    if (vector ? vector_with_lane(value, stores.size()) != vector : !value->is_number()) break;
    stores.push_back(next);
  }
  return stores;
}

// Returns the store that takes the place of several, or null.
Instruction* pack_stores(Graph& graph, Instruction* first) {
  Lanes stores = stores_from(first);
  const bool is_constant = first->operand(1)->is_number();
  if (stores.size() < (is_constant ? lane_count : 2)) return nullptr;
  if (is_constant && graph.vector_type == ValueType::Void) return nullptr;
  if (stores.size() < lane_count) stores.resize(2);
  Builder builder(graph, first);
  Lanes values;
  for (const Instruction* store : stores) values.push_back(store->operand(1));
  Instruction* vector = is_constant ? floats(builder).join(values) : values[0]->operand(0);
  Instruction* wide = widened(graph, first, stores.size());
  wide->set_operand(1, stores.size() == lane_count ? vector : pairs(builder).extract(vector, 0));
  builder.add(wide);
  for (Instruction* store : stores) remove(store);
  return wide;
}

// The phis that take lanes 0, 1... of one vector from a predecessor, given the first.
Lanes phis_from(Instruction* first, size_t predecessor) {
  const Instruction* vector = vector_with_lane(first->operand(predecessor), 0);
  Lanes phis;
  for (Instruction* phi = first; vector && phi->is(Phi);) {
    const bool is_next = vector_with_lane(phi->operand(predecessor), phis.size()) == vector;
    if (is_next) phis.push_back(phi);
    phi = is_next ? first->block->first : phi->next;
  }
  return phis;
}

bool pack_phis(Graph& graph, Block* block) {
  const ArenaVector<Block*>& predecessors = block->predecessors;
  const size_t hottest = std::ranges::max_element(predecessors, {}, &Block::weight) - predecessors.begin();
  for (Instruction* first = block->first; first->is(Phi); first = first->next) {
    const Lanes phis = phis_from(first, hottest);
    if (phis.size() < 2) continue;
    Instruction* whole = graph.make(Phi, ValueType::V128);
    whole->origin = first->origin;
    for (size_t i = 0; i < predecessors.size(); i++) {
      Lanes inputs;
      for (const Instruction* phi : phis) inputs.push_back(phi->operand(i));
      Builder builder(graph, predecessors[i]->last);
      graph.append_operand(whole, floats(builder).join(inputs));
    }
    block->insert(whole, first);
    Builder builder(graph, start_of_body(block));
    for (size_t i = 0; i < phis.size(); i++) replace(phis[i], floats(builder).extract(whole, i));
    return true;
  }
  return false;
}

}  // namespace

bool pack_floats(Graph& graph) {
  bool changed = false;
  // One packed phi gives lanes to the next, which may be at the head of an outer loop.
  for (bool again = true; std::exchange(again, false);) {
    for (Block* block : graph.blocks) again |= block->first->is(Phi) && pack_phis(graph, block);
    changed |= again;
  }
  for (const Block* block : graph.blocks) {
    for (Instruction* instruction = block->first; instruction; instruction = instruction->next) {
      if (instruction->is(JoinFloats)) {
        changed |= pack_loads(graph, instruction);
      } else if (Instruction* wide = instruction->is(Store) ? pack_stores(graph, instruction) : nullptr) {
        instruction = wide;
        changed = true;
      }
    }
  }
  return changed;
}

}  // namespace hunch::jit
