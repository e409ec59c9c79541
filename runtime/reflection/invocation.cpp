// Calls through reflection. CoreLib has checked and converted the arguments, and passes the address of each.

#include "runtime/reflection/invocation.h"

#include "runtime/reflection/native_lists.h"
#include "vm/dispatch/virtual_dispatch.h"
#include "vm/execution/invoke.h"
#include "vm/objects/boxing.h"
#include "vm/services/class_initialization.h"

namespace hunch::runtime {
namespace {

// `self` is the root that holds `this`, or null for a static method.
void invoke_with(Method* method, Object** self, std::span<void* const> arguments, void* result) {
  std::vector<void*> all(arguments.begin(), arguments.end());
  if (self != nullptr)
    all.insert(all.begin(), method->owner()->is_value_type() ? static_cast<void*>((*self)->data()) : self);
  vm::invoke(method, all, result);
}

Object* call_and_box(Method* method, Object** self, std::span<void* const> arguments) {
  Type* type = method->signature().return_type;
  if (type->is_void()) {
    invoke_with(method, self, arguments, nullptr);
    return nullptr;
  }
  if (type->is_value_type()) {
    const Root<> box(vm::new_object(type));
    invoke_with(method, self, arguments, box->data());
    return type->is_nullable() ? vm::box(type, box->data()) : box.get();
  }
  void* word = nullptr;
  invoke_with(method, self, arguments, &word);
  if (!type->is_byref()) return box_for_reflection(type, &word);
  if (word == nullptr) vm::fail(FailureKind::NullReference, "The target method returned a null reference.");
  return box_for_reflection(type->element(), word);
}

Object* construct_jagged(Type* type, std::span<const int32_t> lengths) {
  const Root<Array> array(vm::new_vector(type, lengths[0]));
  for (int32_t i = 0; lengths.size() > 1 && i < lengths[0]; ++i) {
    Object* inner = construct_jagged(type->element(), lengths.subspan(1));
    vm::store_reference(&array->elements<Object*>()[i], inner);
  }
  return array;
}

Object* construct_array(Type* type, std::span<void* const> arguments) {
  const bool has_bounds = !type->is_vector() && arguments.size() != type->rank();
  std::vector<int32_t> lengths;
  std::vector<int32_t> bounds;
  for (size_t i = 0; i < arguments.size(); ++i) {
    (has_bounds && i % 2 == 0 ? bounds : lengths).push_back(*static_cast<int32_t*>(arguments[i]));
  }
  return type->is_vector() ? construct_jagged(type, lengths) : vm::new_array(type, lengths, bounds);
}

void invoke_method(ObjectHandleOnStack target, void** addresses, ObjectHandleOnStack signature, Bool32 is_constructor,
                   ObjectHandleOnStack result) {
  Method* method = vm::field<Method*>(signature.get(), "_pMethod");
  const std::span<void* const> arguments(addresses, method->parameter_count());
  if (is_constructor) return result.set(construct(method, arguments));
  if (method->is_static()) return result.set(call_and_box(method, nullptr, arguments));

  if (method->is_virtual()) {
    Type* receiver = method->owner()->is_nullable() ? method->owner() : target.get()->type;
    method = vm::resolve_virtual(receiver, method);
    if (method->stub_kind() == vm::StubKind::Unboxing) method = method->stub_target();
  }
  Root<> self(target.get());
  if (method->owner()->is_nullable()) {  // The target is a boxed T.
    self = vm::new_object(method->owner());
    vm::unbox_into(method->owner(), target.get(), self->data());
  }
  result.set(call_and_box(method, self.address(), arguments));
}

void run_class_constructor(QCallTypeHandle handle) {
  if (!handle.type()->is_type_desc() && !handle.type()->contains_generic_parameters())
    vm::ensure_initialized(handle.type());
}

void run_module_constructor(QCallModule handle) { vm::ensure_module_initialized(handle.module); }

}  // namespace

Object* box_for_reflection(Type* type, const void* address) {
  if (type->is_reference_type()) return *static_cast<Object* const*>(address);
  if (type->is_function_pointer()) return vm::box(current_world().core_type(CoreType::IntPtr), address);
  if (!type->is_pointer()) return vm::box(type, address);
  void* pointer = *static_cast<void* const*>(address);
  Method* wrap = current_world().find_core_type("System.Reflection", "Pointer")->find_method("Box");
  return vm::call<Object*>(wrap, pointer, vm::runtime_type_object(type));
}

Object* construct(Method* constructor, std::span<void* const> arguments) {
  if (constructor->name() != ".ctor" || constructor->is_static())
    vm::fail_bad_image("a method that must be a constructor is not");
  Type* type = constructor->owner();
  if (type->is_array()) return construct_array(type, arguments);
  if (type->is_string())
    return call_and_box(type->find_method("Ctor", constructor->signature().parameters), nullptr, arguments);
  Root<> object(vm::new_object(type));
  invoke_with(constructor, object.address(), arguments, nullptr);
  return type->is_nullable() ? vm::box(type, object->data()) : object.get();
}

NativeList invocation_natives() {
  static const Native natives[] = {
      native<&invoke_method>("RuntimeMethodHandle_InvokeMethod"),
      native<&run_class_constructor>("ReflectionInvocation_RunClassConstructor"),
      native<&run_module_constructor>("ReflectionInvocation_RunModuleConstructor"),
  };
  return natives;
}

}  // namespace hunch::runtime
