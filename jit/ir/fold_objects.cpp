#include "jit/ir/builder.h"
#include "jit/ir/class_facts.h"
#include "jit/ir/fold_rules.h"
#include "vm/dispatch/delegates.h"
#include "vm/dispatch/virtual_dispatch.h"
#include "vm/failure.h"
#include "vm/objects/object.h"
#include "vm/threads/thread.h"
#include "vm/types/casting.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::jit {

using enum Opcode;

namespace {

bool is_readonly_static(const Instruction* object) { return object->is(Load) && object->class_type; }

// Reads a field that never changes, of the object in a static readonly field. Nothing if the field's context has died
// since it was first read, and its objects with it.
template <typename T>
std::optional<T> read_through_static(const Instruction* load, int64_t offset) {
  const vm::ManagedScope keeps_object_still;
  const char* object = *reinterpret_cast<const char* const*>(load->operand(0)->immediate + load->immediate);
  return object ? std::optional(*reinterpret_cast<const T*>(object + offset)) : std::nullopt;
}

bool fold_length(Graph& graph, Instruction* length) {
  const Instruction* object = length->operand(0);
  if (is_readonly_static(object) && (object->class_type->is_array() || object->class_type->is_string())) {
    const std::optional<int32_t> known = read_through_static<int32_t>(object, vm::Array::length_offset);
    return known && fold_to(length, graph.i32(*known));
  }
  if (object->is_constant() && object->symbol == Symbol::String) {
    return fold_to(length, graph.i32(reinterpret_cast<const vm::String*>(object->immediate)->length));
  }
  if (!object->is(NewVector)) return false;
  // The allocation has thrown if the length does not fit.
  return fold_to(length, Builder(graph, length).emit(Truncate, ValueType::I32, {object->operand(0)}));
}

std::optional<bool> passes_cast(const Instruction* object, vm::Type* target) {
  if (object->is_integer(0) || target->is(vm::CoreType::Object)) return true;
  vm::Type* type = exact_class_of(object);
  if (type && !vm::is_decided_by_object(type, target)) return vm::is_instance_of(type, target);
  if ((object->is(TryCast) || object->is(CheckCast)) && object->class_type == target) return true;
  return std::nullopt;
}

bool is_safe_to_store(const Instruction* array, const Instruction* value) {
  if (value->is_integer(0)) return true;
  // a[i] = a[j]
  if (value->is(Load) && value->operand(0) == array) return true;
  vm::Type* array_type = exact_class_of(array);
  return array_type && array_type->is_array() && passes_cast(value, array_type->element()) == true;
}

// A check that passes yields its operand, if it yields anything.
bool fold_passed_check(Instruction* check) {
  return check->type == ValueType::Void ? fold_away(check) : fold_to(check, check->operand(0));
}

bool fold_by_asking_the_vm(Graph& graph, Instruction* instruction) {
  if (instruction->is(InitializeClass)) {
    return instruction->class_type->initialization_state.load(std::memory_order_acquire) == 1 && fold_away(instruction);
  }
  Instruction* operand = instruction->operand(0);
  switch (instruction->opcode) {
    case TypeOf: {
      vm::Type* type = exact_class_of(operand);
      return type && fold_to(instruction, graph.type_constant(type));
    }
    case TryCast: {
      const std::optional<bool> passes = passes_cast(operand, instruction->class_type);
      return passes && fold_to(instruction, *passes ? operand : graph.zero(ValueType::Ref));
    }
    case CheckCast: return passes_cast(operand, instruction->class_type) == true && fold_passed_check(instruction);
    case CheckUnbox: {
      vm::Type* type = exact_class_of(operand);
      return type && vm::can_unbox(type, instruction->class_type) && fold_passed_check(instruction);
    }
    case CheckStore: return is_safe_to_store(operand, instruction->operand(1)) && fold_away(instruction);
    case FindTarget: {
      if (!operand->is_constant() || operand->symbol != Symbol::Type) return false;
      // Behind a cast that will fail, the receiver may be of any class.
      if (!vm::is_assignable(operand->class_type, instruction->method->owner())) return false;
      vm::Method* target = vm::resolve_virtual(operand->class_type, instruction->method);
      return fold_to(instruction, graph.method_constant(target));
    }
    default: return fold_length(graph, instruction);
  }
}

}  // namespace

bool fold_object_operation(Graph& graph, Instruction* instruction) {
  try {
    return fold_by_asking_the_vm(graph, instruction);
  } catch (const vm::Failure&) {
    // The instruction asks again when it runs, and throws then.
    return false;
  }
}

bool fold_delegate_target(Graph& graph, Instruction* load) {
  const Instruction* delegate = load->operand(0);
  if (!is_readonly_static(delegate) || !delegate->class_type->is_delegate() || !load->has(Flag::Immutable) ||
      load->immediate != offsetof(vm::Delegate, method_pointer))
    return false;
  const std::optional<vm::Method*> target = read_through_static<vm::Method*>(delegate, load->immediate);
  return target && fold_to(load, graph.method_constant(*target));
}

vm::Type* exact_class_of(const Instruction* object) {
  switch (object->opcode) {
    case Load:
    case NewObject:
    case NewVector: return object->class_type;
    case Constant: {
      const bool is_frozen = object->symbol == Symbol::String || object->symbol == Symbol::TypeObject;
      return is_frozen ? reinterpret_cast<const vm::Object*>(object->immediate)->type : nullptr;
    }
    case TryCast:
    case CheckCast: return has_no_subtypes(object->class_type) ? object->class_type : nullptr;
    default: return nullptr;
  }
}

}  // namespace hunch::jit
