#include "jit/async/outcomes.h"
#include "jit/import/importer.h"
#include "jit/import/synthetic_bodies.h"
#include "jit/ir/fold.h"
#include "jit/marshal/marshal.h"
#include "vm/jit_interface/premises.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

vm::Method* constrained_target(vm::Type* constraint, vm::Method* declaration) {
  vm::note_question(vm::Question::Constrained, constraint, declaration);
  return vm::resolve_constrained(constraint, declaration);
}

// Whether the call is `a.Equals(b)` for two values of one enum, which needs no box.
bool is_comparison_of_enums(vm::Type* type, vm::Method* method, std::span<const Value> arguments) {
  if (!type->is_enum() || method->name() != "Equals" || !method->owner()->is(vm::CoreType::Object)) return false;
  const Value& other = arguments[1];
  return !other.layout && other.parts[0]->is(Opcode::NewObject) && other.parts[0]->class_type == type &&
         !is_float(layout_of(type).pieces[0].scalar);
}

void refuse_null_target(ValueBuilder& builder, Instruction* target) {
  static constexpr vm::StoredFailure failure{vm::FailureKind::Argument,
                                             "Delegate to an instance method cannot have null 'this'."};
  Block* refuse = builder.graph.add_block(builder.block()->region);
  Block* go_on = builder.graph.add_block(builder.block()->region);
  builder.branch(Condition::Equal, target, builder.graph.zero(ValueType::Ref), refuse, go_on, 0);
  builder.move_to(refuse);
  builder.throw_with(vm::Helper::ThrowFailure, {builder.graph.address_constant(&failure)});
  builder.move_to(go_on);
}

// `found` is the FindTarget of an interface's method. If the class lacks that interface, the object names the body.
Instruction* settle_interface_target(ValueBuilder& builder, Instruction* object, Instruction* found) {
  Graph& graph = builder.graph;
  vm::Method* declaration = found->method;
  Instruction* result = builder.spill(found, layout_of(Scalar::I64));
  Block* ask = graph.add_block(builder.block()->region);
  Block* go_on = graph.add_block(builder.block()->region);
  Instruction* stub = graph.method_constant(declaration->stub(vm::StubKind::DynamicInterface));
  builder.branch(Condition::Equal, found, stub, ask, go_on, 0);
  builder.move_to(ask);
  builder.store(Scalar::I64, result, 0,
                builder.call_runtime(vm::Helper::FindDynamicTarget, ValueType::I64,
                                     {object, graph.method_constant(declaration)}));
  builder.jump(go_on);
  builder.move_to(go_on);
  return builder.load(Scalar::I64, result);
}

}  // namespace

void Importer::push_result(const Value& result) {
  if (!result.is_void()) push(result);
}

void Importer::import_call() {
  if (il_.opcode == Il::Calli) {
    const vm::Signature& signature = resolver_.resolve_signature(il_.token());
    Instruction* target = pop_as(ValueType::I64);
    const std::span<Value> arguments = pop_arguments(signature.parameters.size() + (signature.has_this ? 1 : 0));
    if (!signature.is_unmanaged())
      return push_result(builder_.call_pointer(signature, target, arguments, builder_.histogram_at(il_.offset)));
    builder_.null_check(target);
    return push_result(call_function_pointer(builder_, signature, target, arguments));
  }
  vm::Method* method = accessed_method();
  if (role_ == vm::AsyncRole::None) return import_call_of(method);
  if (import_async_intrinsic(method)) return;
  const std::optional<Await> await = find_await(method);
  return await ? import_await(method, *await) : import_call_of(method);
}

void Importer::import_call_of(vm::Method* method) {
  const std::span<Value> arguments = pop_arguments(vm::argument_count(method));
  if (builder_.unit.tier != vm::Tier::Baseline) observe_arguments(method->signature(), arguments);
  if (prefixes_.constraint) return import_constrained_call(method, arguments);
  if (method->owner()->is_array() && method->kind() != vm::MethodKind::ArrayConstructor) {
    return push_result(access_array(builder_, method, arguments, prefixes_.is_readonly));
  }
  if (il_.opcode == Il::Callvirt) return call_virtual(method, arguments);
  call_directly(vm::resolve_direct(method), arguments);
}

void Importer::call_directly(vm::Method* target, std::span<const Value> arguments) {
  if (!prefixes_.awaited) return push_result(builder_.call_method(target, arguments));
  if (vm::is_completed_task_maker(target))
    return push(finished_outcome(builder_, prefixes_.awaited, arguments.empty() ? Value() : arguments[0]));
  push(builder_.call_method(vm::awaited_target(prefixes_.awaited, target), arguments));
}

// A callee that takes a delegate or an interface has likely seen what all its callers pass.
void Importer::observe_arguments(const vm::Signature& signature, std::span<const Value> arguments) {
  arguments = arguments.last(signature.parameters.size());
  for (uint32_t i = 0; i < arguments.size(); i++) {
    vm::Type* type = signature.parameters[i];
    const bool is_delegate = type->is_reference_type() && type->is_delegate() && type->is_sealed();
    if (is_delegate || type->is_interface()) builder_.observe(arguments[i].parts[0], i + 1, is_delegate);
  }
}

void Importer::call_virtual(vm::Method* method, std::span<const Value> arguments) {
  vm::TargetHistogram* histogram =
      method->is_virtual() && !method->is_final() ? builder_.histogram_at(il_.offset) : nullptr;
  push_result(builder_.call_virtual(prefixes_.awaited ? prefixes_.awaited : method, arguments, histogram));
}

void Importer::import_constrained_call(vm::Method* method, std::span<Value> arguments) {
  vm::Type* constraint = prefixes_.constraint;
  if (method->is_static() || constraint->is_value_type()) {
    if (vm::Method* target = constrained_target(constraint, method)) return call_directly(target, arguments);
  }
  if (method->is_static()) fail_invalid_il("a static virtual method has no implementation");
  Instruction* address = builder_.coerce(arguments[0].scalar(), ValueType::Byref);
  builder_.null_check(address);
  // An enum hashes as its underlying type does, which needs no box.
  if (constraint->is_enum() && method->name() == "GetHashCode" && method->owner()->is(vm::CoreType::Object)) {
    return push(builder_.call_method(constraint->underlying_type()->find_method("GetHashCode", 0), arguments));
  }
  const vm::ValueLayout& layout = layout_of(constraint);
  if (is_comparison_of_enums(constraint, method, arguments)) {
    Instruction* other = builder_.load_value(layout, arguments[1].scalar(), vm::offsets::object_data).scalar();
    return push(builder_.compare(Condition::Equal, builder_.load_value(layout, address).scalar(), other));
  }
  arguments[0] = builder_.box(constraint, builder_.load_value(layout, address));
  call_virtual(method, arguments);
}

void Importer::import_new() {
  vm::Method* constructor = accessed_method();
  vm::Type* type = constructor->owner();
  const vm::Signature& signature = constructor->signature();
  if (!signature.has_this) fail_invalid_il("newobj names a static method");
  if (type->is_array() && !constructor->is_constructor()) fail_invalid_il("newobj names an accessor of an array");
  const std::span<Value> given = pop_arguments(signature.parameters.size());
  if (type->is_array()) return push(new_array(constructor, given));
  if (type->is_string()) return push(builder_.call_method(type->find_method("Ctor", signature.parameters), given));
  if (type->is_delegate() && given.size() == 2) return push(new_delegate(constructor, given));
  if (builder_.unit.tier != vm::Tier::Baseline) observe_arguments(signature, given);
  if (type->is_abstract() || type->is_interface()) {
    vm::fail(vm::FailureKind::InvalidOperation, "Instances of abstract classes cannot be created.");
  }

  const std::span<Value> arguments = graph_.arena.array<Value>(given.size() + 1);
  std::ranges::copy(given, arguments.begin() + 1);
  Instruction* self = type->is_value_type() ? builder_.add_cleared_slot(layout_of(type)) : builder_.new_object(type);
  arguments[0] = self;
  builder_.call_method(constructor, arguments);
  push(type->is_value_type() ? builder_.load_value(layout_of(type), self) : self);
}

// With the target in plain sight, the optimiser can call it directly and drop the delegate.
Value Importer::new_delegate(vm::Method* constructor, std::span<const Value> arguments) {
  Instruction* target = builder_.coerce(arguments[0].scalar(), ValueType::Ref);
  Instruction* pointer = builder_.coerce(arguments[1].scalar(), ValueType::I64);
  vm::DelegateBinding binding{};
  if (pointer->is_constant() && pointer->symbol == Symbol::Method) {
    binding = vm::choose_binding(constructor->owner(), pointer->method);
    pointer = graph_.method_constant(binding.method_pointer);
    if (binding.needs_target && !is_never_null(target)) refuse_null_target(builder_, target);
  } else if (!pointer->is(Opcode::FindTarget)) {
    // The optimiser must not take this object's immutable fields for the zeros that they start as.
    Instruction* delegate =
        builder_.call_runtime(vm::Helper::NewObject, ValueType::Ref, {graph_.type_constant(constructor->owner())});
    builder_.call_runtime(vm::Helper::ConstructDelegate, ValueType::Void, {delegate, target, pointer});
    return delegate;
  } else if (pointer->method->owner()->is_interface()) {
    pointer = settle_interface_target(builder_, target, pointer);
  }
  Instruction* delegate = builder_.new_object(constructor->owner());
  builder_.store(Scalar::Ref, delegate, vm::offsets::delegate_target, binding.open_target ? delegate : target,
                 Flag::Immutable);
  builder_.store(Scalar::I64, delegate, vm::offsets::delegate_method, pointer, Flag::Immutable);
  if (binding.open_target) {
    builder_.store(Scalar::I64, delegate, vm::offsets::delegate_open_target,
                   graph_.method_constant(binding.open_target));
  }
  return delegate;
}

Value Importer::new_array(vm::Method* constructor, std::span<const Value> arguments) {
  Instruction* numbers = builder_.add_buffer(4 * arguments.size());
  for (size_t i = 0; i < arguments.size(); i++) {
    builder_.store_value(layout_of(Scalar::I32), numbers, static_cast<int64_t>(4 * i), arguments[i]);
  }
  return builder_.call_runtime(vm::Helper::NewArray, ValueType::Ref, {graph_.method_constant(constructor), numbers});
}

void Importer::import_function_pointer() {
  vm::Method* method = accessed_method();
  if (il_.opcode == Il::Ldvirtftn) {
    if (method->is_static()) vm::fail(vm::FailureKind::MissingMethod, "ldvirtftn names a static method.");
    Instruction* object = pop_as(ValueType::Ref);
    builder_.null_check(object);
    if (method->is_virtual()) {
      return push(builder_.emit_with_payload(Opcode::FindTarget, ValueType::I64, {builder_.type_of(object)}, method));
    }
  } else if (prefixes_.constraint) {
    method = constrained_target(prefixes_.constraint, method);
    if (!method) fail_invalid_il("a static virtual method has no implementation");
  } else if (method->is_abstract()) {
    vm::fail_bad_image("ldftn names an abstract method");
  }
  push(builder_.function_pointer(vm::resolve_direct(method)));
}

void Importer::import_jmp() {
  vm::Method* target = checks_.used(resolver_.resolve_method(il_.token()));
  refuse_in_filter();
  if (role_ != vm::AsyncRole::None) fail_invalid_il("jmp is in an async method");
  if (!stack_.empty()) fail_invalid_il("jmp finds values on the stack");
  if (vm::argument_count(target) != argument_count_ ||
      target->signature().return_type->is_void() != method_->signature().return_type->is_void()) {
    fail_invalid_il("jmp changes the signature");
  }
  carried_values_ += argument_count_;
  const std::span<Value> arguments = graph_.arena.array<Value>(argument_count_);
  for (uint32_t i = 0; i < argument_count_; i++) {
    const Variable& variable = variables_[i];
    arguments[i] = variable.address ? builder_.load_value(*variable.layout, variable.address) : variable.value;
  }
  const Value result = builder_.call_method(target, arguments);
  if (monitor_) {
    push_result(result);
    return import_return();
  }
  builder_.return_from_call(result);
  has_left_block_ = true;
}

}  // namespace hunch::jit
