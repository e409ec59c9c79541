#include "jit/ir/builder.h"
#include "jit/ir/class_facts.h"
#include "jit/ir/fold_rules.h"
#include "vm/jit_interface/classes.h"
#include "vm/jit_interface/layouts.h"

namespace hunch::jit {

using enum Opcode;

namespace {

bool is_readonly_static(const Instruction* object) { return object->is(Load) && object->class_type; }

bool fold_length(Graph& graph, Instruction* length) {
  const Instruction* object = length->operand(0);
  if (is_readonly_static(object)) {
    const vm::ClassTraits traits = vm::traits_of(object->class_type);
    if (!traits.array_element && !traits.is_string) return false;
    const std::optional<int32_t> known = vm::length_in_static(graph.assumptions, object->operand(0)->field);
    return known && fold_to(length, graph.i32(*known));
  }
  if (object->is_constant() && object->symbol == Symbol::String) {
    return fold_to(length, graph.i32(std::ssize(vm::text_of_frozen(object->immediate))));
  }
  if (!object->is(NewVector)) return false;
  // The allocation has thrown if the length does not fit.
  return fold_to(length, Builder(graph, length).emit(Truncate, ValueType::I32, {object->operand(0)}));
}

std::optional<bool> is_known_to_pass(const Instruction* object, vm::Type* target) {
  if (object->is_integer(0) || vm::traits_of(target).is_object) return true;
  vm::Type* type = exact_class_of(object);
  if (const std::optional<bool> passes = type ? vm::passes_cast(type, target) : std::nullopt) return passes;
  if ((object->is(TryCast) || object->is(CheckCast)) && object->class_type == target) return true;
  return std::nullopt;
}

bool is_safe_to_store(const Instruction* array, const Instruction* value) {
  if (value->is_integer(0)) return true;
  // a[i] = a[j]
  if (value->is(Load) && value->operand(0) == array) return true;
  vm::Type* array_type = exact_class_of(array);
  vm::Type* element = array_type ? vm::traits_of(array_type).array_element : nullptr;
  return element && is_known_to_pass(value, element) == true;
}

// A check that passes yields its operand, if it yields anything.
bool fold_passed_check(Instruction* check) {
  return check->type == ValueType::Void ? fold_away(check) : fold_to(check, check->operand(0));
}

}  // namespace

bool fold_object_operation(Graph& graph, Instruction* instruction) {
  if (instruction->is(InitializeClass)) {
    return vm::is_initialized(graph.assumptions, instruction->class_type) && fold_away(instruction);
  }
  Instruction* operand = instruction->operand(0);
  switch (instruction->opcode) {
    case TypeOf: {
      vm::Type* type = exact_class_of(operand);
      return type && fold_to(instruction, graph.type_constant(type));
    }
    case Assume: {
      // If the fact is about a method, the real call will do: its target is now known.
      const vm::Type* type = exact_class_of(operand);
      return type && fold_to(instruction, graph.i32(type == instruction->class_type ? 1 : 0));
    }
    case TryCast: {
      const std::optional<bool> passes = is_known_to_pass(operand, instruction->class_type);
      return passes && fold_to(instruction, *passes ? operand : graph.zero(ValueType::Ref));
    }
    case CheckCast: return is_known_to_pass(operand, instruction->class_type) == true && fold_passed_check(instruction);
    case CheckUnbox: {
      vm::Type* type = exact_class_of(operand);
      return type && vm::passes_unbox(type, instruction->class_type) == true && fold_passed_check(instruction);
    }
    case CheckStore: return is_safe_to_store(operand, instruction->operand(1)) && fold_away(instruction);
    case FindTarget: {
      if (!operand->is_constant() || operand->symbol != Symbol::Type) return false;
      vm::Method* target = vm::virtual_target(operand->class_type, instruction->method);
      return target && fold_to(instruction, graph.method_constant(target));
    }
    default: return fold_length(graph, instruction);
  }
}

bool fold_delegate_target(Graph& graph, Instruction* load) {
  const Instruction* delegate = load->operand(0);
  if (!is_readonly_static(delegate) || !vm::traits_of(delegate->class_type).is_delegate ||
      !load->has(Flag::Immutable) || load->immediate != vm::offsets::delegate_method)
    return false;
  const std::optional<vm::Method*> target =
      vm::delegate_method_in_static(graph.assumptions, delegate->operand(0)->field);
  return target && fold_to(load, graph.method_constant(*target));
}

vm::Type* exact_class_of(const Instruction* object) {
  switch (object->opcode) {
    case Load:
    case NewObject:
    case NewVector: return object->class_type;
    case Constant: {
      const bool is_frozen = object->symbol == Symbol::String || object->symbol == Symbol::TypeObject;
      return is_frozen ? vm::class_of_frozen(object->immediate) : nullptr;
    }
    case TryCast:
    case CheckCast: return has_no_subtypes(object->class_type) ? object->class_type : nullptr;
    default: return nullptr;
  }
}

}  // namespace hunch::jit
