#pragma once

#include "jit/regalloc/allocation.h"

// Where the calling convention puts operands, parameters and results.
namespace hunch::jit {

// Visits (operand, place) for the operands of a call or a return.
template <typename Visit>
void for_each_passed(const Instruction* instruction, const Visit& visit) {
  const bool is_call = instruction->is(Opcode::Call);
  RegisterSequence registers = is_call ? machine().arguments : machine().results;
  const Storage::Kind stack =
      is_call && instruction->call->frames_left != 0 ? Storage::Kind::Incoming : Storage::Kind::Outgoing;
  uint32_t stack_words = 0;
  for (uint32_t i = 0; i < instruction->operand_count; i++) {
    Instruction* operand = instruction->operand(i);
    if (is_call && i + 1 == instruction->operand_count && instruction->call->kind != CallKind::Direct) {
      return visit(operand, Storage::in(machine().call_target));
    }
    if (is_call && i == 0 && instruction->call->passes_result_pointer && machine().result_pointer != no_register) {
      visit(operand, Storage::in(machine().result_pointer));
      continue;
    }
    const bool must_be_on_stack = is_call && !instruction->call->on_stack.empty() && instruction->call->on_stack[i];
    const Register number = must_be_on_stack ? no_register : registers.take(operand->type);
    visit(operand, number != no_register ? Storage::in(number) : Storage{stack, stack_words++});
  }
}

// Visits (parameter, place) for the parameters that are in use, which start the entry block, in order.
template <typename Visit>
void for_each_parameter(std::span<const ValueType> types, Instruction* first, const Visit& visit) {
  RegisterSequence registers = machine().arguments;
  uint32_t stack_words = 0;
  Instruction* parameter = first;
  for (int64_t index = 0; parameter->is(Opcode::Parameter); index++) {
    const Register number = registers.take(types[index]);
    const Storage place = number != no_register ? Storage::in(number) : Storage{Storage::Kind::Incoming, stack_words++};
    if (parameter->immediate == index) visit(std::exchange(parameter, parameter->next), place);
  }
}

// Visits (result, register) for a call and the CallResults that follow it.
template <typename Visit>
void for_each_result(Instruction* call, const Visit& visit) {
  Instruction* results[vm::max_pieces_in_registers] = {call};
  for (Instruction* next = call->next; next->is(Opcode::CallResult); next = next->next) results[next->immediate] = next;
  RegisterSequence registers = machine().results;
  for (size_t i = 0; i < call->call->results.size(); i++) {
    const Register number = registers.take(call->call->results[i]);
    if (results[i]) visit(results[i], number);
  }
}

// Whether `user` can hold an operand that is floating. The emitters note an address where they load it or compare with
// it, and not in the other forms that could hold one.
inline bool needs_no_register(const Instruction* user, size_t index, bool is_relocatable) {
  if (!can_encode_operand(user, index)) return false;
  if (!is_relocatable || !user->operand(index)->is_symbolic()) return true;
  return user->is(Opcode::Branch) || user->is(Opcode::Compare) || user->is(Opcode::Select) ||
         user->is(Opcode::ThrowIf) || user->is(Opcode::CallRuntime) || user->is(Opcode::KeepAlive);
}

// C code saves registers where the collector cannot find them, so none outlives a call of it that may collect.
inline RegisterSet registers_kept_by(const CallSite& call) {
  return call.kind == CallKind::Runtime || call.kind == CallKind::Native ? 0 : machine().callee_saved;
}

}  // namespace hunch::jit
