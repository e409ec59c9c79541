// Making instances of a type that is known only at run time: Activator, boxing and uninitialized objects.

#include "runtime/reflection/handles.h"
#include "runtime/reflection/native_lists.h"
#include "vm/execution/invoke.h"
#include "vm/interop/com_classes.h"
#include "vm/services/class_initialization.h"

namespace hunch::runtime {
namespace {

// CoreLib calls an allocator as `object allocator(void* argument)`, with a managed calli.
void describe_allocator(Type* type, Method** allocator, Type** argument) {
  type->ensure_loaded();
  *allocator = current_world().core_type(CoreType::RuntimeTypeHandle)->find_method("InternalAllocNoChecks", 1);
  *argument = type;
}

// CoreLib puts the type's name before these messages, and keeps the exception's class.
void check_instantiable(Type* type, bool will_construct) {
  if (type->is_void()) vm::fail(FailureKind::Argument, "Type is not supported.");
  if (type->is_array() || type->is_type_desc()) {
    if (will_construct) vm::fail(FailureKind::MissingMethod, "Type is not supported.");
    vm::fail(FailureKind::Argument, "Type is not supported.");
  }
  if (type->is_delegate()) vm::fail(FailureKind::Argument, "Type is not supported.");
  const FailureKind kind = will_construct ? FailureKind::MissingMethod : FailureKind::MemberAccess;
  if (type->is_string()) {
    vm::fail(will_construct ? kind : FailureKind::Argument, "Uninitialized Strings cannot be created.");
  }
  if (type->is_interface()) vm::fail(kind, "Cannot create an instance of an interface.");
  if (type->is_abstract()) vm::fail(kind, "Cannot create an abstract class.");
  if (type->contains_generic_parameters()) {
    vm::fail(FailureKind::MemberAccess, "Cannot create a type for which Type.ContainsGenericParameters is true.");
  }
  vm::refuse_com_class(type);
  if (type->is_byref_like() && !will_construct)
    vm::fail(FailureKind::NotSupported, "Cannot create boxed ByRef-like values.");
}

void get_activation_info(ObjectHandleOnStack runtime_type, Method** allocator, Type** argument, Method** constructor,
                         Method** value_constructor, Bool32* is_public) {
  Type* type = type_of(runtime_type.get());
  check_instantiable(type, true);
  if (!type->is_nullable()) describe_allocator(type, allocator, argument);
  Method* found = type->default_constructor();
  if (found == nullptr && !type->is_value_type())
    vm::fail(FailureKind::MissingMethod, "No parameterless constructor defined.");
  *is_public = found == nullptr || found->is_public();
  if (found == nullptr) return;
  *constructor = type->is_value_type() ? found->stub(vm::StubKind::Unboxing) : found;
  if (type->is_value_type()) *value_constructor = found;
}

void get_uninitialized_object_info(QCallTypeHandle handle, Method** allocator, Type** argument) {
  Type* type = handle.type();
  check_instantiable(type, false);
  if (type->is_nullable()) type = type->instantiation()[0];
  describe_allocator(type, allocator, argument);
  // Each constructor that would have run would first have initialized its class.
  for (Type* level = type; level != nullptr; level = level->parent()) {
    if (!level->is_before_field_init()) vm::ensure_initialized(level);
  }
}

void get_box_info(QCallTypeHandle handle, Method** allocator, Type** argument, uint32_t* value_offset, uint32_t* size) {
  Type* type = handle.type();
  check_instantiable(type, false);
  *value_offset = type->nullable_value_offset;
  if (type->is_nullable()) type = type->instantiation()[0];
  *size = type->value_size();
  describe_allocator(type, allocator, argument);
}

void create_for_generic_arguments(QCallTypeHandle handle, const intptr_t* arguments, int32_t count,
                                  ObjectHandleOnStack result) {
  Type* type = handle.type()->instantiate(types_of_handles(arguments, count));
  Method* constructor = type->find_method(".ctor", 0);
  result.set(vm::new_object(type));
  vm::call(type->is_value_type() ? constructor->stub(vm::StubKind::Unboxing) : constructor, result.get());
}

Object* allocate_at_once(Type* type) { return type->is_loaded() ? vm::try_new_object(type) : nullptr; }
void allocate(Type* type, ObjectHandleOnStack result) { result.set(vm::new_object(type)); }

}  // namespace

NativeList activation_natives() {
  static const Native natives[] = {
      native<&get_activation_info>("RuntimeTypeHandle_GetActivationInfo"),
      native<&get_uninitialized_object_info>("ReflectionSerialization_GetCreateUninitializedObjectInfo"),
      native<&get_box_info>("ReflectionInvocation_GetBoxInfo"),
      native<&create_for_generic_arguments>("RuntimeTypeHandle_CreateInstanceForAnotherGenericParameter"),
      native<&allocate>("RuntimeTypeHandle_InternalAlloc"),
      native<&allocate>("RuntimeTypeHandle_InternalAllocNoChecks"),
      leaf<&allocate_at_once>("System.RuntimeTypeHandle::InternalAllocNoChecks_FastPath"),
  };
  return natives;
}

}  // namespace hunch::runtime
