#pragma once

#include "jit/ir/fold.h"

// The families of rules behind `fold`. Each applies one rule, if any fits, and returns whether it did.
namespace hunch::jit {

bool fold_integer_arithmetic(Graph& graph, Instruction* instruction);
bool fold_checked_arithmetic(Graph& graph, Instruction* instruction);
bool fold_float_arithmetic(Graph& graph, Instruction* instruction);
bool fold_division(Graph& graph, Instruction* instruction);
bool fold_conversion(Graph& graph, Instruction* instruction);
bool fold_comparison(Graph& graph, Instruction* instruction);
bool fold_bounds_check(Graph& graph, Instruction* instruction);
bool fold_null_check(Instruction* instruction);
bool fold_access(Graph& graph, Instruction* instruction);
bool fold_barrier(Instruction* instruction);
bool fold_vector_operation(Graph& graph, Instruction* instruction);
bool fold_delegate_target(Graph& graph, Instruction* load);
bool fold_call(Graph& graph, Instruction* call);
bool fold_object_operation(Graph& graph, Instruction* instruction);

// The endings of a rule.
inline bool fold_to(Instruction* instruction, Instruction* value) {
  replace(instruction, value);
  return true;
}

inline bool fold_away(Instruction* instruction) {
  remove(instruction);
  return true;
}

inline bool fold_operands(Instruction* instruction, Instruction* left, Instruction* right) {
  instruction->set_operand(0, left);
  instruction->set_operand(1, right);
  return true;
}

constexpr int width_of(ValueType type) { return is_32_bit(type) ? 32 : 64; }

// The bits of an integer constant, without sign extension.
inline uint64_t unsigned_value(const Instruction* constant) {
  return is_32_bit(constant->type) ? static_cast<uint32_t>(constant->immediate) : constant->immediate;
}

// Whether `value` is `opcode` with an integer constant on its right.
inline bool has_constant(const Instruction* value, Opcode opcode) {
  return value->is(opcode) && value->operand(1)->is_integer();
}

}  // namespace hunch::jit
