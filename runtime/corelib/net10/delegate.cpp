// System.Delegate, whose natives fill in the object.

#include "runtime/reflection/delegate.h"

#include "runtime/corelib/net10/natives.h"
#include "runtime/reflection/handles.h"
#include "vm/contract/values.h"
#include "vm/dispatch/delegates.h"

namespace hunch::runtime::net10 {
namespace {

static_assert(offsetof(vm::Delegate, helper) == Object::data_offset + vm::contract::net10::delegate_method_base);

Type* class_of(ObjectHandleOnStack object) { return object.get() != nullptr ? object.get()->type : nullptr; }

Bool32 fill(ObjectHandleOnStack delegate, ObjectHandleOnStack target,
            const std::optional<vm::DelegateBinding>& binding) {
  if (binding) vm::bind_delegate(delegate.get(), target.get(), *binding);
  return binding.has_value();
}

Bool32 bind_method(ObjectHandleOnStack delegate, ObjectHandleOnStack target, Method* method, QCallTypeHandle,
                   int32_t flags) {
  return fill(delegate, target, bind_to_method(class_of(delegate), class_of(target), method, flags));
}

Bool32 bind_name(ObjectHandleOnStack delegate, ObjectHandleOnStack target, QCallTypeHandle owner, const char* name,
                 int32_t flags) {
  return fill(delegate, target, bind_to_name(class_of(delegate), class_of(target), owner.type(), name, flags));
}

void construct(ObjectHandleOnStack delegate, ObjectHandleOnStack target, Method* method) {
  vm::construct_delegate(delegate.get(), target.get(), method);
}

void find_method(ObjectHandleOnStack delegate, ObjectHandleOnStack result) {
  result.set(vm::runtime_method_stub_object(vm::delegate_target_method(delegate.get())));
}

Bool32 have_same_method(ObjectHandleOnStack left, ObjectHandleOnStack right) {
  return vm::delegate_target_method(left.get()) == vm::delegate_target_method(right.get());
}

}  // namespace

NativeList delegate_natives() {
  static const Native natives[] = {
      native<bind_method>("Delegate_BindToMethodInfo"),
      native<bind_name>("Delegate_BindToMethodName"),
      native<construct>("Delegate_Construct"),
      native<find_method>("Delegate_FindMethodHandle"),
      native<have_same_method>("Delegate_InternalEqualMethodHandles"),
  };
  return natives;
}

}  // namespace hunch::runtime::net10
