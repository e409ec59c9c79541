#include "jit/ir/graph.h"

#include <algorithm>
#include <utility>

#include "base/check.h"
#include "vm/jit_interface/classes.h"

namespace hunch::jit {

// Chains constants through their `next` field, which they do not otherwise use.
struct Graph::ConstantTable {
  static constexpr size_t max_per_bucket = 2;

  Instruction* first_buckets[128] = {};
  std::span<Instruction*> buckets = first_buckets;
  size_t count = 0;

  Instruction*& bucket_of(int64_t bits) const {
    return buckets[static_cast<uint64_t>(bits) * 0x9E3779B97F4A7C15 >> (64 - std::countr_zero(buckets.size()))];
  }

  void add(Instruction* constant) const { constant->next = std::exchange(bucket_of(constant->immediate), constant); }

  void grow(Arena& arena) {
    for (Instruction* chain : std::exchange(buckets, arena.array<Instruction*>(4 * buckets.size()))) {
      while (chain) add(std::exchange(chain, chain->next));
    }
  }
};

bool Block::contains(Opcode opcode) const {
  for (const Instruction* instruction : *this) {
    if (instruction->is(opcode)) return true;
  }
  return false;
}

size_t Block::index_of_predecessor(const Block* predecessor) const {
  Block** found = std::find(predecessors.begin(), predecessors.end(), predecessor);
  HUNCH_CHECK(found != predecessors.end());
  return found - predecessors.begin();
}

void Block::insert(Instruction* instruction, Instruction* position) {
  instruction->block = this;
  instruction->next = position;
  instruction->previous = position ? position->previous : last;
  (instruction->previous ? instruction->previous->next : first) = instruction;
  (position ? position->previous : last) = instruction;
}

Graph::Graph() : constants_(std::make_unique<ConstantTable>()) {}
Graph::~Graph() = default;

bool Graph::contains(Opcode opcode) const {
  return std::ranges::any_of(blocks, [&](const Block* block) { return block->contains(opcode); });
}

Block* Graph::make_block(Region* region) {
  auto* block = arena.make<Block>();
  block->id = next_block_id_++;
  block->region = region;
  return block;
}

Block* Graph::add_block(Region* region) { return blocks.emplace_back(make_block(region)); }

Instruction* Graph::add_slot(const vm::ValueLayout& layout) {
  Instruction* address = make(Opcode::SlotAddress, ValueType::I64);
  address->slot = slots.emplace_back(arena.make<Slot>(next_slot_id_++, &layout));
  return address;
}

Instruction* Graph::make(Opcode opcode, ValueType type, std::span<Instruction* const> operands) {
  auto* instruction = static_cast<Instruction*>(arena.allocate(sizeof(Instruction) + operands.size_bytes()));
  instruction->opcode = opcode;
  instruction->type = type;
  instruction->id = next_instruction_id_++;
  instruction->operand_count = operands.size();
  Instruction** storage = instruction->operand_storage = reinterpret_cast<Instruction**>(instruction + 1);
  // Most have one or two, which a call of memcpy would not repay.
  if (operands.size() > 2) {
    std::ranges::copy(operands, storage);
  } else if (!operands.empty()) {
    storage[0] = operands.front();
    storage[operands.size() - 1] = operands.back();
  }
  return instruction;
}

Instruction* Graph::clone(const Instruction* original) {
  auto* copy = arena.make<Instruction>(*original);
  copy->id = next_instruction_id_++;
  copy->operand_storage = arena.copy(original->operands()).data();
  copy->block = nullptr;
  copy->previous = copy->next = nullptr;
  return copy;
}

void Graph::append_operand(Instruction* instruction, Instruction* operand) {
  const std::span<Instruction*> operands = arena.array<Instruction*>(instruction->operand_count + 1);
  std::copy_n(instruction->operand_storage, instruction->operand_count, operands.begin());
  operands.back() = operand;
  instruction->operand_storage = operands.data();
  instruction->operand_count++;
}

Instruction* Graph::constant(ValueType type, int64_t bits, Symbol symbol, const void* payload) {
  if (is_32_bit(type)) bits = static_cast<int32_t>(bits);
  for (Instruction* known = constants_->bucket_of(bits); known; known = known->next) {
    if (known->immediate == bits && known->type == type && known->symbol == symbol) return known;
  }
  if (symbol != Symbol::None) vm::note_constant({symbol, payload});
  Instruction* value = make(Opcode::Constant, type);
  value->immediate = bits;
  value->symbol = symbol;
  value->payload = payload;
  constants_->add(value);
  if (++constants_->count > ConstantTable::max_per_bucket * constants_->buckets.size()) constants_->grow(arena);
  return value;
}

Instruction* Graph::floating_point(ValueType type, double value) {
  return constant(
      type, type == ValueType::F32 ? std::bit_cast<int32_t>(static_cast<float>(value)) : std::bit_cast<int64_t>(value));
}

CallSite& Graph::edit_site(Instruction* call) {
  auto* site = arena.make<CallSite>(*call->call);
  call->call = site;
  return *site;
}

void Graph::add_edge(Block* from, Block* to, float probability) {
  from->successors.push_back(arena, {to, probability});
  to->predecessors.push_back(arena, from);
}

Block* Graph::split_after(Instruction* instruction) {
  Block* head = instruction->block;
  Block* tail = add_block(head->region);
  tail->weight = head->weight;
  while (Instruction* moved = instruction->next) {
    remove(moved);
    tail->insert(moved, nullptr);
  }
  tail->successors = std::exchange(head->successors, {});
  for (const Edge& edge : tail->successors) {
    std::replace(edge.target->predecessors.begin(), edge.target->predecessors.end(), head, tail);
  }
  return tail;
}

void remove(Instruction* instruction) {
  Block* block = std::exchange(instruction->block, nullptr);
  (instruction->previous ? instruction->previous->next : block->first) = instruction->next;
  (instruction->next ? instruction->next->previous : block->last) = instruction->previous;
}

void replace(Instruction* instruction, Instruction* value) {
  HUNCH_DEBUG_CHECK(value->resolved() != instruction);
  instruction->replacement = value;
  remove(instruction);
}

void remove_edge(Block* from, size_t successor_index) {
  Block* target = from->successor(successor_index);
  const size_t index = target->index_of_predecessor(from);
  from->successors.erase(successor_index);
  target->predecessors.erase(index);
  for (Instruction* phi = target->first; phi && phi->is(Opcode::Phi); phi = phi->next) {
    Instruction** operands = phi->operand_storage;
    std::copy(operands + index + 1, operands + phi->operand_count, operands + index);
    phi->operand_count--;
  }
}

}  // namespace hunch::jit
