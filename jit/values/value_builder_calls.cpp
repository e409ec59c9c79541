#include "jit/values/il.h"
#include "jit/values/value_builder.h"
#include "vm/jit_interface/interop.h"
#include "vm/jit_interface/profiles.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {

bool is_delegate_invoke(vm::Method* method) {
  if (method->is_awaited_form()) method = method->stub_target();
  return method->is_runtime_implemented() && method->kind() == vm::MethodKind::Defined &&
         method->owner()->is_delegate() && method->name() == "Invoke" && method->signature().has_this;
}

void ValueBuilder::pass(Operands& operands, const Value& value, const vm::ValueLayout& layout) {
  const Value passed = coerce(value, layout);
  for (size_t i = 0; i < passed.part_count(); i++) operands.push_back(graph.arena, passed.parts[i]);
}

Operands ValueBuilder::pass_arguments(vm::Method* method, std::span<const Value> arguments) {
  if (method->signature().convention == vm::CallingConvention::VarArg) {
    fail_invalid_il("the vararg calling convention is not supported");
  }
  Operands operands;
  for (uint32_t i = 0; i < arguments.size(); i++) pass(operands, arguments[i], vm::argument_layout(method, i));
  return operands;
}

Value ValueBuilder::finish_call(CallSite site, Operands& operands, const vm::ValueLayout* result, Instruction* target) {
  Instruction* buffer = nullptr;
  if (result && !result->travels_in_registers()) {
    buffer = add_temporary(*result);
    operands.push_back(graph.arena, buffer);
  } else if (result) {
    const std::span<ValueType> types = graph.arena.array<ValueType>(result->pieces.size());
    for (size_t i = 0; i < types.size(); i++) types[i] = value_type_of(result->pieces[i].scalar);
    site.results = types;
  }
  if (target) operands.push_back(graph.arena, target);
  std::span<Instruction* const> results = call(site, {operands.begin(), operands.size()});
  if (buffer) results = {&buffer, 1};
  return result ? take_passed(*result, results) : Value();
}

void ValueBuilder::probe(vm::TargetHistogram* histogram, Instruction* target) {
  call_leaf(reinterpret_cast<const void*>(vm::record_target), ValueType::Void,
            {graph.address_constant(histogram), target});
}

Value ValueBuilder::call_method(vm::Method* method, std::span<const Value> arguments) {
  if (is_delegate_invoke(method)) return call_delegate(method, arguments, nullptr);
  if (const std::optional<Value> expanded = expand(*this, method, arguments)) return *expanded;
  Operands operands = pass_arguments(method, arguments);
  return finish_call({.kind = CallKind::Direct, .method = method, .guess = -1}, operands,
                     vm::result_layout(method->signature().return_type), nullptr);
}

vm::TargetHistogram* ValueBuilder::suit(vm::TargetHistogram* histogram, bool holds_methods) const {
  if (!histogram || histogram->holds_methods == holds_methods) return histogram;
  if (optimizes || histogram->entries[0].target.load() != nullptr) return nullptr;
  histogram->holds_methods = holds_methods;
  return histogram;
}

Value ValueBuilder::call_virtual(vm::Method* method, std::span<const Value> arguments, vm::TargetHistogram* histogram) {
  if (!method->signature().has_this) fail_invalid_il("a static method is called virtually");
  if (is_delegate_invoke(method)) return call_delegate(method, arguments, histogram);
  null_check(coerce(arguments[0].scalar(), ValueType::Byref));
  vm::Type* owner = method->owner();
  if (!method->is_virtual() || ((method->is_final() || owner->is_sealed()) && !owner->is_interface())) {
    return call_method(method, arguments);
  }
  // Such as `typeof(T).IsEnum`.
  if (const Instruction* receiver = arguments[0].scalar(); receiver->symbol == Symbol::TypeObject) {
    if (const std::optional<Value> expanded = expand(*this, method, arguments)) return *expanded;
  }
  Operands operands = pass_arguments(method, arguments);
  histogram = suit(histogram, false);
  if (histogram && !optimizes) probe(histogram, type_of(operands[0]));
  return finish_call({.kind = CallKind::Virtual, .method = method, .profile = histogram, .guess = -1}, operands,
                     vm::result_layout(method->signature().return_type), nullptr);
}

Value ValueBuilder::call_delegate(vm::Method* invoke, std::span<const Value> arguments,
                                  vm::TargetHistogram* histogram) {
  Operands operands = pass_arguments(invoke, arguments);
  Instruction* delegate = operands[0];
  null_check(delegate);
  Instruction* target = load(Scalar::I64, delegate, vm::offsets::delegate_method, Flag::Immutable);
  histogram = suit(histogram, true);
  if (histogram && !optimizes) probe(histogram, target);
  operands[0] = load(Scalar::Ref, delegate, vm::offsets::delegate_target, Flag::Immutable);
  return finish_call({.kind = CallKind::Delegate, .method = invoke, .profile = histogram, .guess = -1}, operands,
                     vm::result_layout(invoke->signature().return_type), target);
}

Value ValueBuilder::call_pointer(const vm::Signature& signature, Instruction* target, std::span<const Value> arguments,
                                 vm::TargetHistogram* histogram) {
  null_check(target);
  Operands operands;
  if (signature.has_this) {
    operands.push_back(graph.arena, coerce(arguments[0].scalar(), ValueType::Byref));
    arguments = arguments.subspan(1);
  }
  for (size_t i = 0; i < arguments.size(); i++) pass(operands, arguments[i], layout_of(signature.parameters[i]));
  histogram = suit(histogram, true);
  if (histogram && !optimizes) probe(histogram, target);
  return finish_call({.kind = CallKind::Indirect, .profile = histogram, .guess = -1}, operands,
                     vm::result_layout(signature.return_type), target);
}

Instruction* ValueBuilder::call_leaf(const void* function, ValueType type,
                                     std::initializer_list<Instruction*> arguments) {
  Operands operands;
  for (Instruction* argument : arguments) operands.push_back(graph.arena, argument);
  operands.push_back(graph.arena, graph.address_constant(function));
  CallSite site{.kind = CallKind::Leaf, .guess = -1};
  if (type != ValueType::Void) site.results = {graph.arena.make<ValueType>(type), 1};
  return call(site, {operands.begin(), operands.size()})[0];
}

Instruction* ValueBuilder::function_pointer(vm::Method* method) {
  if (vm::is_unmanaged_callers_only(method)) return graph.link_constant(Symbol::Callback, method);
  return graph.method_constant(method);
}

}  // namespace hunch::jit
