// System.Delegate, which fills itself in from what its natives say.

#include "runtime/reflection/delegate.h"

#include "runtime/corelib/net11/natives.h"
#include "runtime/reflection/handles.h"
#include "vm/contract/values.h"
#include "vm/dispatch/delegates.h"

namespace hunch::runtime::net11 {
namespace {

namespace contract = vm::contract::net11;

static_assert(offsetof(vm::Delegate, helper) == Object::data_offset + contract::delegate_helper);

// CoreLib's BindToMethodDetails, which starts zeroed. It needs no keeper for a collectible method, since the collector
// follows a delegate's code pointers.
struct Details {
  Bool32 is_own_target;
  Method* method_pointer;
  Method* open_target;
};
static_assert(offsetof(Details, is_own_target) == contract::binding_is_own_target);
static_assert(offsetof(Details, method_pointer) == contract::binding_method_pointer);
static_assert(offsetof(Details, open_target) == contract::binding_open_target);

Bool32 describe(const std::optional<vm::DelegateBinding>& binding, Details* details) {
  if (binding) *details = {binding->open_target != nullptr, binding->method_pointer, binding->open_target};
  return binding.has_value();
}

Bool32 bind_method(Type* delegate_type, Type* target, Method* method, QCallTypeHandle, int32_t flags,
                   ObjectHandleOnStack, Details* details) {
  return describe(bind_to_method(delegate_type, target, method, flags), details);
}

Bool32 bind_name(Type* delegate_type, Type* target, QCallTypeHandle owner, const char* name, int32_t flags,
                 ObjectHandleOnStack, Details* details) {
  return describe(bind_to_name(delegate_type, target, owner.type(), name, flags), details);
}

// CoreLib compares and hashes delegates by this, and does not ask again once the delegate holds it.
Method* find_method(vm::Delegate* delegate) {
  Method* method = vm::delegate_target_method(delegate);
  if (!delegate->wraps_native_function() && !delegate->is_multicast())
    std::atomic_ref(delegate->at<Method*>(Object::data_offset + contract::delegate_extra_data))
        .store(method, std::memory_order_relaxed);
  return method;
}

void wrap_method(Method* method, ObjectHandleOnStack result) { result.set(vm::runtime_method_stub_object(method)); }

}  // namespace

NativeList delegate_natives() {
  static const Native natives[] = {
      native<bind_method>("Delegate_BindToMethodInfo"),
      native<bind_name>("Delegate_BindToMethodName"),
      native<wrap_method>("Delegate_CreateMethodInfo"),
      leaf<find_method>("System.Delegate::GetMethodDesc/0"),
  };
  return natives;
}

}  // namespace hunch::runtime::net11
