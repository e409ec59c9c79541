#include "jit/codegen/lower.h"

#include "base/arena_allocator.h"
#include "jit/codegen/split_vectors.h"
#include "jit/ir/builder.h"
#include "vm/jit_interface/layouts.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

bool is_virtual_call(const Instruction* instruction) {
  return instruction->is(Opcode::Call) && instruction->call->kind == CallKind::Virtual;
}

// Returns the first of the instructions that now make the call.
Instruction* lower_virtual_call(Graph& graph, Instruction* call) {
  const Instruction* previous = call->previous;
  Builder builder(graph, call);
  Instruction* type = builder.type_of(call->operand(0));
  graph.append_operand(call, builder.emit_with_payload(Opcode::FindTarget, ValueType::I64, {type}, call->call->method));
  graph.edit_site(call).kind = CallKind::Indirect;
  return previous ? previous->next : call->block->first;
}

// It goes to the awaited form of the delegate's method. Returns the first of the instructions that now make it.
Instruction* lower_awaited_delegate_call(Graph& graph, Instruction* call) {
  Instruction* form =
      Builder(graph, call)
          .emit_with_payload(Opcode::FindTarget, ValueType::I64, {call->last_operand()}, call->call->method);
  call->set_operand(call->operand_count - 1, form);
  graph.edit_site(call).kind = CallKind::Indirect;
  return form;
}

bool is_awaited_delegate_call(const Instruction* instruction) {
  return instruction->is(Opcode::Call) && instruction->call->kind == CallKind::Delegate &&
         instruction->call->method->is_awaited_form();
}

// take_side_exit(record); return record(operands...);
void lower_side_exit(Graph& graph, Instruction* exit) {
  Builder builder(graph, exit);
  Instruction* record = graph.link_constant(Symbol::SideExit, reinterpret_cast<const void*>(exit->immediate));
  builder.call_runtime(vm::Helper::TakeSideExit, ValueType::Void, {record});
  graph.append_operand(exit, record);
  const std::span<Instruction*> results = builder.call(*exit->call, exit->operands());
  builder.add(graph.make(Opcode::Return, ValueType::Void, results.first(exit->call->results.size())));
  remove(exit->next);
  remove(exit);
}

// A class or a delegate's target may have been read long before its use, from an object that has died since. As a
// byref it is a root, which keeps a collectible context loaded.
void trace_record(Instruction* record) {
  if (record->type != ValueType::I64) return;
  const bool is_read = record->is(Opcode::TypeOf) || record->is(Opcode::Load);
  if (!is_read && !record->is(Opcode::Phi) && !record->is(Opcode::Parameter)) return;
  record->type = ValueType::Byref;
  if (!record->is(Opcode::Phi)) return;
  for (Instruction* operand : record->operands()) trace_record(operand);
}

bool faults_on_null(const Instruction* access, const Instruction* pointer) {
  if (access->is(Opcode::TypeOf) || access->is(Opcode::Length)) return access->operand(0) == pointer;
  if (!access->is(Opcode::Load) && !access->is(Opcode::Store)) return false;
  if (access->immediate < 0 || access->immediate >= unmapped_bytes) return false;
  const Instruction* base = access->operand(0);
  if (pointer->type != ValueType::Byref) return base == pointer && !access->index();
  // An element of a span, or of a slice of one. Far past null that is an access violation, as on .NET.
  if (base != pointer && base->is(Opcode::Address) && base->index() && base->immediate == 0) base = base->operand(0);
  return base == pointer;
}

// Whether `access` has absorbed the sum that `check` tests, as a load from that sum would.
bool accesses_checked_sum(Graph& graph, const Instruction* access, Instruction* check) {
  const bool is_indexed = (access->is(Opcode::Load) || access->is(Opcode::Store)) && access->index();
  if (!is_indexed || check->operand(0)->type != ValueType::I64) return false;
  Instruction* probe = Builder(graph, check).load(Scalar::U8, check->operand(0));
  if (!probe->is(Opcode::Load)) return false;
  remove(probe);
  return probe->operand(0) == access->operand(0) && probe->index() == access->index() &&
         probe->scale == access->scale && probe->immediate == access->immediate;
}

void fold_null_check(Graph& graph, Instruction* check) {
  if (check->operand(0)->is_floating()) return;
  Instruction* next = check->next;
  while (next->effects() == effect::pure || is_virtual_call(next))
    next = is_virtual_call(next) ? lower_virtual_call(graph, next) : next->next;
  if (!faults_on_null(next, check->operand(0)) && !accesses_checked_sum(graph, next, check)) return;
  next->set(Flag::ChecksNull);
  next->origin = check->origin;
  remove(check);
}

void turn_into_load(Instruction* read, Scalar scalar, int32_t offset) {
  read->opcode = Opcode::Load;
  read->scalar = scalar;
  read->immediate = offset;
}

void drop_widening_of_index(Instruction* access) {
  const Instruction* index = access->index();
  if (!index || !index->is(Opcode::Widen) || !index->has(Flag::Unsigned)) return;
  access->set_operand(access->operand_count - 1, index->operand(0));
}

void lower_instruction(Graph& graph, Instruction* instruction) {
  switch (instruction->opcode) {
    case Opcode::NullCheck: return fold_null_check(graph, instruction);
    case Opcode::TypeOf: trace_record(instruction); return turn_into_load(instruction, Scalar::I64, 0);
    case Opcode::Length: return turn_into_load(instruction, Scalar::I32, vm::offsets::length);
    case Opcode::FindTarget: return trace_record(instruction->operand(0));
    case Opcode::Call:
      if (instruction->call->kind == CallKind::Delegate) trace_record(instruction->last_operand());
      return;
    case Opcode::Address:
    case Opcode::Load:
    case Opcode::Store: return drop_widening_of_index(instruction);
    default: return;
  }
}

void drop_unused(const Graph& graph, std::span<uint32_t> uses) {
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
  split_vector_parameters(graph);
  ScratchVector<uint32_t> uses(graph.arena);
  for (const Block* block : graph.blocks) {
    if (block->is_side_exit()) lower_side_exit(graph, block->last->previous);
    for (Instruction* instruction = block->first; instruction; instruction = instruction->next) {
      if (is_virtual_call(instruction)) instruction = lower_virtual_call(graph, instruction);
      if (is_awaited_delegate_call(instruction)) instruction = lower_awaited_delegate_call(graph, instruction);
      if (instruction->is(Opcode::Call)) instruction = split_vector_arguments(graph, instruction);
      lower_instruction(graph, instruction);
      // Lowering adds instructions, so there is room for some more.
      if (uses.size() < graph.instruction_id_limit()) uses.resize(graph.instruction_id_limit() * 5 / 4);
      if (!instruction->block) continue;
      for (uint32_t i = 0; i < instruction->operand_count; i++) uses[instruction->operand(i)->id]++;
    }
  }
  drop_unused(graph, uses);
}

}  // namespace hunch::jit
