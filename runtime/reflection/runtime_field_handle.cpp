// System.RuntimeFieldHandle, whose native handle is a Field*.

#include <fmt/core.h>

#include <algorithm>

#include "runtime/reflection/invocation.h"
#include "runtime/reflection/native_lists.h"
#include "vm/contract/values.h"
#include "vm/exceptions/exceptions.h"
#include "vm/execution/invoke.h"
#include "vm/loader/load_context.h"
#include "vm/objects/boxing.h"
#include "vm/objects/thread_statics.h"
#include "vm/services/class_initialization.h"
#include "vm/types/casting.h"

namespace hunch::runtime {
namespace {

namespace contract = vm::contract;

struct TypedReference {
  uint8_t* value;
  intptr_t type;
};
static_assert(offsetof(TypedReference, value) == contract::typed_reference_value);
static_assert(offsetof(TypedReference, type) == contract::typed_reference_type);

[[noreturn]] void fail_conversion() {
  vm::fail(FailureKind::Argument, "Object type cannot be converted to target type.");
}

Field* field_handle_of(Object* field_info) { return vm::field<Field*>(field_info, "m_fieldHandle"); }

const char* get_utf8_name(Field* field) { return field->name().data(); }
uint32_t get_attributes(Field* field) { return field->attributes(); }
Type* get_owner(Field* field) { return field->owner(); }
Token get_token(Field* field) { return field->token(); }
Field* get_on_type(Field* field, Type* owner) { return owner->field_for(field->token()); }
bool acquires_context_from_this(Field*) { return false; }
Object* get_loader_allocator(Field* field) { return field->owner()->context().anchor(); }
uint32_t get_offset(Object* field_info) { return field_handle_of(field_info)->offset(); }
void* get_static_address(Object* field_info) { return field_handle_of(field_info)->static_address(); }

// CoreLib's fast path caches an address, and expects a static struct to be boxed.
bool supports_fast_path(Object* field_info) {
  Field* field = field_handle_of(field_info);
  if (!field->is_static()) return true;
  return !field->is_thread_static() && field->type()->underlying_element_type() != ElementType::ValueType;
}

Bool32 get_initial_data(Field* field, void** address, uint32_t* size) {
  if (field == nullptr || !field->has_rva()) return false;
  *address = field->static_address();
  *size = field->type()->value_size();
  return true;
}

// Returns whether the class's initialisation has finished.
bool initialize_owner(Field* field) {
  Type* owner = field->owner();
  try {
    vm::ensure_initialized(owner);
  } catch (const vm::PendingException&) {
    throw_new("System.Reflection", "TargetInvocationException",
              "Exception has been thrown by the target of an invocation.", vm::take_pending_exception());
  }
  return owner->class_constructor() == nullptr || owner->initialization_state.load(std::memory_order_acquire) == 1;
}

// `instance_data` is asked last, once nothing more can collect.
void* address_of(Field* field, FunctionRef<uint8_t*()> instance_data) {
  field->type()->ensure_loaded();
  if (field->is_thread_static()) return vm::thread_static_address(field);
  if (field->is_static()) return field->static_address();
  const uint32_t offset = field->offset();
  return instance_data() + offset;
}

void* address_in(Field* field, ObjectHandleOnStack instance) {
  return address_of(field, [&] { return instance.get()->data(); });
}

void* address_in(Field* field, const TypedReference* reference) {
  Type* holder = Type::from_handle(reference->type);
  if (holder->is_reference_type()) {
    if (const Object* object = *reinterpret_cast<Object**>(reference->value)) holder = object->type;
  }
  if (!field->is_static() && !vm::is_assignable(holder, field->owner())) fail_conversion();
  return address_of(field, [&] {
    if (Type::from_handle(reference->type)->is_value_type()) return reference->value;
    Object* object = *reinterpret_cast<Object**>(reference->value);
    if (object == nullptr) vm::fail(FailureKind::NullReference);
    return object->data();
  });
}

// CoreLib has converted `value`: it is null, a box of the field's type or of one as large, or a T for a Nullable<T>.
void store(Type* type, void* address, Object* value) {
  if (type->is_reference_type()) {
    vm::store_reference(static_cast<Object**>(address), value);
  } else if (value == nullptr) {
    const std::vector<uint8_t> zeros(type->value_size());
    vm::copy_with_barriers(address, zeros.data(), zeros.size());
  } else if (type->is_nullable() && value->type != type) {
    vm::unbox_into(type, value, address);
  } else {
    vm::copy_with_barriers(address, value->data(), std::min(type->value_size(), value->type->value_size()));
  }
}

// Optimised code may have folded a static readonly field's value into itself.
void check_writable(Field* field, bool is_initialized) {
  if (!field->is_static() || !field->is_init_only() || !is_initialized) return;
  throw_new("System", "FieldAccessException",
            fmt::format("Cannot set initonly static field '{}' after type '{}' is initialized.", field->name(),
                        field->owner()->name()));
}

void get_value(Field* field, ObjectHandleOnStack instance, QCallTypeHandle, QCallTypeHandle, Bool32* is_initialized,
               ObjectHandleOnStack result) {
  if (!*is_initialized) *is_initialized = initialize_owner(field);
  void* address = address_in(field, instance);
  result.set(box_for_reflection(field->type(), address));
}

void set_value(Field* field, ObjectHandleOnStack instance, ObjectHandleOnStack value, QCallTypeHandle, QCallTypeHandle,
               Bool32* is_initialized) {
  if (!*is_initialized) *is_initialized = initialize_owner(field);
  check_writable(field, *is_initialized);
  void* address = address_in(field, instance);
  store(field->type(), address, value.get());
}

void get_value_direct(Field* field, const TypedReference* instance, QCallTypeHandle, QCallTypeHandle,
                      ObjectHandleOnStack result) {
  initialize_owner(field);
  void* address = address_in(field, instance);
  result.set(box_for_reflection(field->type(), address));
}

// CoreLib has not converted `value`, as it has for `set_value`.
void set_value_direct(Field* field, const TypedReference* instance, ObjectHandleOnStack value,
                      QCallTypeHandle type_handle, QCallTypeHandle) {
  check_writable(field, initialize_owner(field));
  Type* type = field->type();
  if (value.get() == nullptr && type->is_value_type() && !type->is_nullable())
    vm::fail(FailureKind::ArgumentNull, {}, "value");
  Method* convert = current_world().core_type(CoreType::RuntimeType)->find_method("CheckValue", 4);
  vm::call<uint8_t>(convert, *type_handle.object, value.slot, /*binder=*/nullptr, /*culture=*/nullptr,
                    /*invokeAttr=*/0);
  void* address = address_in(field, instance);
  store(type, address, value.get());
}

void get_data_reference(Field* field, ObjectHandleOnStack instance, void** result) {
  *result = address_in(field, instance);
}

// Whether .NET runs the same code for both as generic arguments.
bool are_interchangeable(Type* left, Type* right) {
  if (left == right || (left->is_reference_type() && right->is_reference_type())) return true;
  return left->definition() == right->definition() &&
         std::ranges::equal(left->instantiation(), right->instantiation(), are_interchangeable);
}

// On .NET, instantiations that share code share the handles of their instance fields, so one's serves for another's.
Object* get_field_info(Object* handle, Object* declaring_type) {
  if (handle == nullptr) vm::fail(FailureKind::Argument, "The handle is invalid.");
  Root<> field_info(handle);
  Field* field = field_handle_of(handle);
  Type* owner = field->owner();
  Type* wanted = type_of(declaring_type);
  if (wanted != nullptr && wanted != owner && !field->is_static() && wanted->definition() == owner->definition() &&
      std::ranges::equal(wanted->instantiation(), owner->instantiation(), are_interchangeable)) {
    field_info = vm::runtime_field_stub_object(get_on_type(field, wanted));
  }
  Method* find = current_world().core_type(CoreType::RuntimeType)->find_method("GetFieldInfo", 2);
  return vm::call<Object*>(find, declaring_type, field_info.get());
}

}  // namespace

NativeList runtime_field_handle_natives() {
  static const Native natives[] = {
      native<&get_utf8_name>("System.RuntimeFieldHandle::GetUtf8NameInternal"),
      leaf<&get_attributes>("System.RuntimeFieldHandle::GetAttributes"),
      leaf<&get_owner>("System.RuntimeFieldHandle::GetApproxDeclaringMethodTable"),
      leaf<&get_token>("System.RuntimeFieldHandle::GetToken"),
      leaf<&acquires_context_from_this>("System.RuntimeFieldHandle::AcquiresContextFromThis"),
      leaf<&get_loader_allocator>("System.RuntimeFieldHandle::GetLoaderAllocatorInternal"),
      native<&get_on_type>("System.RuntimeFieldHandle::GetStaticFieldForGenericType"),
      native<&supports_fast_path>("System.RuntimeFieldHandle::IsFastPathSupported"),
      native<&get_offset>("System.RuntimeFieldHandle::GetInstanceFieldOffset"),
      native<&get_static_address>("System.RuntimeFieldHandle::GetStaticFieldAddress"),
      native<&get_field_info>("System.Reflection.FieldInfo::GetFieldFromHandle/2"),
      native<&get_initial_data>("RuntimeFieldHandle_GetRVAFieldInfo"),
      native<&get_data_reference>("RuntimeFieldHandle_GetFieldDataReference"),
      native<&get_value>("RuntimeFieldHandle_GetValue"),
      native<&set_value>("RuntimeFieldHandle_SetValue"),
      native<&get_value_direct>("RuntimeFieldHandle_GetValueDirect"),
      native<&set_value_direct>("RuntimeFieldHandle_SetValueDirect"),
  };
  return natives;
}

}  // namespace hunch::runtime
