#include "jit/inline/call_surgery.h"

#include <algorithm>

#include "jit/ir/builder.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

Instruction* last_part_of(Instruction* call) {
  while (call->next->is(Opcode::CallResult)) call = call->next;
  return call;
}

bool is_word(ValueType type) { return type == ValueType::I64 || is_traced(type); }

bool can_stand_for(const Instruction* given, ValueType wanted) {
  if (given->type == wanted) return true;
  return is_word(given->type) && is_word(wanted) && (wanted == ValueType::Byref || given->is_constant());
}

// Whether `blocks` each run into the next, and the last returns.
bool is_straight(std::span<Block* const> blocks, const InlinedBody& body, const Region* region) {
  if (body.returns.size() != 1 || body.returns[0].block != blocks.back()) return false;
  for (size_t i = 0; i < blocks.size(); i++) {
    const Block* block = blocks[i];
    if (block->region != region || (block->first && block->first->is(Opcode::Phi))) return false;
    if (block != blocks.back() && (!block->last->is(Opcode::Jump) || block->successor(0) != blocks[i + 1]))
      return false;
  }
  return true;
}

// Most callees are this simple. It spares the call's block from being split, and then merged again.
void splice(Instruction* call, std::span<Block* const> blocks, std::span<Instruction* const> results) {
  for (const Block* block : blocks) {
    for (Instruction* instruction : *block) {
      if (instruction->is(Opcode::Jump)) continue;
      remove(instruction);
      call->block->insert(instruction, call);
    }
  }
  while (call->next->is(Opcode::CallResult)) replace(call->next, results[call->next->immediate]);
  if (call->type == ValueType::Void) return remove(call);
  replace(call, results[0]);
}

}  // namespace

void replace_call(Graph& graph, Instruction* call, std::span<const InlinedReturn> ways) {
  Block* rest = graph.split_after(last_part_of(call));
  Builder builder(graph);
  builder.origin = call->origin;
  for (const InlinedReturn& way : ways) {
    builder.move_to(way.block);
    builder.jump(rest);
  }
  for (Instruction* result = call; result; result = result->next) {
    if (result->type == ValueType::Void) {
      remove(result);
      continue;
    }
    std::vector<Instruction*> values;
    for (const InlinedReturn& way : ways) values.push_back(way.results[result == call ? 0 : result->immediate]);
    Instruction* merged = values.empty() ? graph.zero(result->type) : values[0];
    if (values.size() > 1) {
      merged = graph.make(Opcode::Phi, result->type, values);
      merged->origin = call->origin;
      rest->insert(merged, rest->first);
    }
    replace(result, merged);
  }
}

void replace_call(Graph& graph, Instruction* call, const InlinedBody& body, size_t first_block) {
  const std::span<Block* const> blocks = std::span(graph.blocks).subspan(first_block);
  if (is_straight(blocks, body, call->block->region)) {
    splice(call, blocks, body.returns[0].results);
    graph.blocks.resize(first_block);
    return;
  }
  Builder builder(graph);
  builder.origin = call->origin;
  builder.move_to(call->block);
  replace_call(graph, call, body.returns);
  builder.jump(body.entry);
}

void cut_after(Graph& graph, Instruction* call) {
  call->set(Flag::NeverReturns);
  graph.split_after(last_part_of(call));
  Builder builder(graph);
  builder.origin = call->origin;
  builder.move_to(call->block);
  builder.unreachable();
}

bool fits_call(Graph& graph, const Instruction* call, vm::Method* method) {
  const std::span<const ValueType> wanted = passed_types(method, graph.arena);
  if (wanted.size() != call->argument_count()) return false;
  for (size_t i = 0; i < wanted.size(); i++) {
    if (!can_stand_for(call->operand(i), wanted[i])) return false;
  }
  const vm::ValueLayout* result = vm::result_layout(method->signature().return_type);
  const std::span<const vm::Piece> pieces =
      result && result->travels_in_registers() ? result->pieces : std::span<const vm::Piece>();
  return std::ranges::equal(pieces, call->call->results, {},
                            [](vm::Piece piece) { return value_type_of(piece.scalar); });
}

}  // namespace hunch::jit
