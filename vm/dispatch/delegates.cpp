#include "vm/dispatch/delegates.h"

#include "vm/dispatch/literal_names.h"
#include "vm/failure.h"
#include "vm/objects/barriers.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

Method* without_unboxing(Method* method) {
  return method->stub_kind() == StubKind::Unboxing ? method->stub_target() : method;
}

}  // namespace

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
  const bool dispatches = has_this && method->is_virtual() && !is_of_struct;
  return {method->stub(dispatches ? StubKind::OpenVirtualDelegate : StubKind::OpenDelegate), method, false};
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
  if (delegate->invocation_count < 0) return delegate_invoke_method(object->type);  // It wraps a native function.
  if (delegate->invocation_count > 0) {
    return delegate_target_method(
        static_cast<Array*>(delegate->invocation_list)->span<Object*>()[delegate->invocation_count - 1]);
  }
  return delegate->open_target != nullptr ? delegate->open_target : without_unboxing(delegate->method_pointer);
}

}  // namespace hunch::vm
