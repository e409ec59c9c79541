#include "jit/codegen/lower.h"

#include "jit/ir/builder.h"

namespace hunch::jit {
namespace {

void lower_virtual_call(Graph& graph, Instruction* call) {
  Builder builder(graph, call);
  Instruction* type = builder.type_of(call->operand(0));
  graph.append_operand(call, builder.emit_with_payload(Opcode::FindTarget, ValueType::I64, {type}, call->call->method));
  auto* site = graph.arena.make<CallSite>(*call->call);
  site->kind = CallKind::Indirect;
  call->call = site;
}

// A class or a delegate's target may have been read long before its use, from an object that has died since. As a
// byref it is a root, which keeps a collectible context loaded.
void trace_record(Instruction* record) {
  if (record->type != ValueType::I64) return;
  if (!record->is(Opcode::TypeOf) && !record->is(Opcode::Load) && !record->is(Opcode::Phi)) return;
  record->type = ValueType::Byref;
  if (!record->is(Opcode::Phi)) return;
  for (Instruction* operand : record->operands()) trace_record(operand);
}

bool faults_on_null(const Instruction* access, const Instruction* pointer) {
  constexpr int64_t unmapped_bytes = 4096;
  if (access->is(Opcode::TypeOf) || access->is(Opcode::Length)) return access->operand(0) == pointer;
  if (!access->is(Opcode::Load) && !access->is(Opcode::Store)) return false;
  return access->operand(0) == pointer && !access->index() && access->immediate >= 0 &&
         access->immediate < unmapped_bytes;
}

void fold_null_check(Instruction* check) {
  if (check->operand(0)->is_floating()) return;
  Instruction* next = check->next;
  while (next->effects() == effect::pure) next = next->next;
  if (!faults_on_null(next, check->operand(0))) return;
  next->set(Flag::ChecksNull);
  next->origin = check->origin;
  remove(check);
}

void drop_widening_of_index(Instruction* access) {
  const Instruction* index = access->index();
  if (!index || !index->is(Opcode::Widen) || !index->has(Flag::Unsigned)) return;
  access->set_operand(access->operand_count - 1, index->operand(0));
}

void drop_unused(Graph& graph) {
  const std::span<uint32_t> uses = graph.arena.array<uint32_t>(graph.instruction_id_limit());
  for (const Block* block : graph.blocks) {
    for (const Instruction* instruction : *block) {
      for (const Instruction* operand : instruction->operands()) uses[operand->id]++;
    }
  }
  for (size_t index = graph.blocks.size(); index-- > 0;) {
    for (Instruction* instruction = graph.blocks[index]->last; instruction; instruction = instruction->previous) {
      if (uses[instruction->id] != 0 || instruction->has_effect(effect::kept | effect::throws)) continue;
      for (const Instruction* operand : instruction->operands()) uses[operand->id]--;
      remove(instruction);
    }
  }
}

}  // namespace

void lower(Graph& graph) {
  for (const Block* block : graph.blocks) {
    for (Instruction* instruction : *block) {
      if (instruction->is(Opcode::Call) && instruction->call->kind == CallKind::Virtual)
        lower_virtual_call(graph, instruction);
    }
    for (Instruction* instruction : *block) {
      switch (instruction->opcode) {
        case Opcode::NullCheck: fold_null_check(instruction); break;
        case Opcode::TypeOf: trace_record(instruction); break;
        case Opcode::Call:
          if (instruction->call->kind == CallKind::Delegate) trace_record(instruction->last_operand());
          break;
        case Opcode::Address:
        case Opcode::Load:
        case Opcode::Store: drop_widening_of_index(instruction); break;
        default: break;
      }
    }
  }
  drop_unused(graph);
}

}  // namespace hunch::jit
