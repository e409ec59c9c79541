#include "jit/codegen/split_vectors.h"

#include <algorithm>

#include "jit/ir/vector_builder.h"
#include "jit/regalloc/machine.h"

namespace hunch::jit {
namespace {

// Takes the register, if there is one.
bool must_split(RegisterSequence& registers, ValueType type) {
  return registers.take(type) == no_register && is_vector(type);
}

bool could_run_out(size_t argument_count) { return argument_count > machine().arguments.floats.size(); }

}  // namespace

void split_vector_parameters(Graph& graph) {
  const std::span<const ValueType> old_types = graph.parameter_types;
  if (!could_run_out(old_types.size()) || std::ranges::none_of(old_types, is_vector)) return;
  Instruction* body = graph.entry()->first;
  while (body->is(Opcode::Parameter)) body = body->next;

  RegisterSequence registers = machine().arguments;
  std::vector<ValueType> types;
  std::vector<std::pair<Instruction*, std::vector<Instruction*>>> split;
  Instruction* next = graph.entry()->first;
  for (int64_t index = 0; index < std::ssize(old_types); index++) {
    const bool is_used = next != body && next->immediate == index;
    Instruction* parameter = is_used ? std::exchange(next, next->next) : nullptr;
    if (!must_split(registers, old_types[index])) {
      if (parameter) parameter->immediate = std::ssize(types);
      types.push_back(old_types[index]);
      continue;
    }
    std::vector<Instruction*> words;
    for (uint32_t word = 0; word < size_of(old_types[index]) / 8; word++) {
      if (parameter) {
        words.push_back(
            Builder(graph, parameter).emit_with_immediate(Opcode::Parameter, ValueType::F64, {}, std::ssize(types)));
      }
      types.push_back(ValueType::F64);
    }
    if (parameter) split.emplace_back(parameter, std::move(words));
  }
  graph.parameter_types = graph.arena.copy(std::span(types));

  Builder builder(graph, body);
  for (const auto& [parameter, words] : split)
    replace(parameter, VectorBuilder(builder, parameter->type, Scalar::F64).join(words));
}

Instruction* split_vector_arguments(Graph& graph, Instruction* call) {
  if (!could_run_out(call->operand_count) || std::ranges::none_of(call->operands(), is_vector, &Instruction::type))
    return call;
  const Instruction* previous = call->previous;
  Builder builder(graph, call);
  RegisterSequence registers = machine().arguments;
  std::vector<Instruction*> operands;
  for (Instruction* operand : call->operands()) {
    if (!must_split(registers, operand->type)) {
      operands.push_back(operand);
      continue;
    }
    const VectorBuilder words(builder, operand->type, Scalar::F64);
    for (uint32_t word = 0; word < words.lane_count(); word++) operands.push_back(words.extract(operand, word));
  }
  call->operand_storage = graph.arena.copy(std::span(operands)).data();
  call->operand_count = operands.size();
  return previous ? previous->next : call->block->first;
}

}  // namespace hunch::jit
