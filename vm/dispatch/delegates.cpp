#include "vm/dispatch/delegates.h"

#include <algorithm>

#include "vm/failure.h"
#include "vm/loader/library_version.h"
#include "vm/objects/barriers.h"
#include "vm/types/literal_names.h"
#include "vm/types/method.h"
#include "vm/types/slot_map.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

Method* without_unboxing(Method* method) {
  return method->stub_kind() == StubKind::Unboxing ? method->stub_target() : method;
}

// The method that gave `method` its vtable slot.
Method* first_in_slot(Method* method) {
  if (method->owner()->is_interface() || method->is_generic()) return method;
  const uint32_t slot = method->vtable_slot();
  Type* level = method->owner();
  while (level->parent() != nullptr && slot < level->parent()->vtable_size()) level = level->parent();
  const std::span<const SlotMap::Entry> declared = slot_map(level->definition()).declared;
  return level->method_for(std::ranges::find(declared, slot, &SlotMap::Entry::slot)->method);
}

}  // namespace

bool Delegate::is_multicast() const { return method_pointer->stub_kind() == StubKind::Multicast; }
bool Delegate::wraps_native_function() const { return method_pointer->stub_kind() == StubKind::NativeFunction; }
Array*& Delegate::invocation_list() { return at<Array*>(data_offset + dialect_of(type->world()).delegate_list); }
intptr_t& Delegate::invocation_count() { return at<intptr_t>(data_offset + dialect_of(type->world()).delegate_count); }

Method* delegate_invoke_method(Type* delegate_type) { return named_method(delegate_type, "Invoke"); }

DelegateBinding choose_binding(Type* delegate_type, Method* method) {
  method = without_unboxing(method);
  const bool has_this = !method->is_static();
  const bool is_of_struct = method->owner()->is_value_type();
  const uint32_t supplied = delegate_invoke_method(delegate_type)->parameter_count();
  const uint32_t needed = method->parameter_count() + (has_this ? 1 : 0);

  if (needed == supplied + 1) {
    return {has_this && is_of_struct ? method->stub(StubKind::Unboxing) : method, nullptr, has_this};
  }
  if (needed != supplied) fail(FailureKind::InvalidProgram, "A delegate's target takes the wrong number of arguments.");
  if (!has_this || !method->is_virtual() || is_of_struct) return {method->stub(StubKind::OpenDelegate), method, false};
  // CoreLib compares open targets, and a delegate over an override equals one over the method that it overrides.
  return {method->stub(StubKind::OpenVirtualDelegate), first_in_slot(method), false};
}

void construct_delegate(Object* object, Object* target, Method* method) {
  if (method == nullptr) fail(FailureKind::ArgumentNull, {}, "method");
  const DelegateBinding binding = choose_binding(object->type, method);
  if (binding.needs_target && target == nullptr) {
    fail(FailureKind::Argument, "Delegate to an instance method cannot have null 'this'.");
  }
  bind_delegate(object, target, binding);
}

void bind_delegate(Object* object, Object* target, const DelegateBinding& binding) {
  auto* delegate = static_cast<Delegate*>(object);
  store_reference(&delegate->target, binding.open_target != nullptr ? object : target);
  delegate->method_pointer = binding.method_pointer;
  delegate->open_target = binding.open_target;
}

Method* delegate_target_method(Object* object) {
  auto* delegate = static_cast<Delegate*>(object);
  if (delegate->is_multicast())
    return delegate_target_method(delegate->invocation_list()->span<Object*>()[delegate->invocation_count() - 1]);
  // The stub of one that wraps a native function has Invoke for its target.
  return delegate->open_target != nullptr ? delegate->method_pointer->stub_target()
                                          : without_unboxing(delegate->method_pointer);
}

}  // namespace hunch::vm
