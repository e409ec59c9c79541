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
