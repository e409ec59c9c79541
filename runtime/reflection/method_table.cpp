// CoreLib's own view of a type record: MethodTable, TypeHandle and the cast helpers.

#include "runtime/reflection/handles.h"
#include "runtime/reflection/native_lists.h"
#include "vm/contract/values.h"
#include "vm/dispatch/virtual_dispatch.h"
#include "vm/objects/boxing.h"
#include "vm/services/dynamic_interfaces.h"
#include "vm/types/casting.h"
#include "vm/types/lookup_table.h"

namespace hunch::runtime {
namespace {

namespace contract = vm::contract;

enum class CastResult : int32_t {
  No = contract::cast_fails,
  Yes = contract::cast_passes,
  Unknown = contract::cast_is_unknown,
};

uint32_t get_field_bytes(Type* type) { return type->field_bytes(); }
uint32_t get_primitive_element_type(Type* type) { return static_cast<uint32_t>(type->underlying_element_type()); }
Type* get_matching_parent(Type* type, Type* parent) { return type->find_ancestor(parent->definition()); }
Type* get_first_argument(Type* type) { return type->instantiation()[0]; }
intptr_t get_loader_allocator_handle(Type*) { return 0; }
uint32_t size_of(QCallTypeHandle handle) {
  return handle.type()->contains_generic_parameters() || handle.type()->is_void() ? 0 : handle.type()->value_size();
}

uint32_t get_element_type(intptr_t handle) {
  const Type* type = Type::from_handle(handle);
  const bool is_typed_reference = type->is_byref_like() && type->is(CoreType::TypedReference);
  return static_cast<uint32_t>(is_typed_reference ? ElementType::TypedByRef : type->element_type());
}

// CoreLib's cast cache stays empty: we answer from the lookup table that machine code uses.
CastResult find_cached_cast(Object*, intptr_t source, intptr_t target) {
  // The table says that a boxed T is a Nullable<T>, which only some callers want to hear.
  if (Type::from_handle(target)->is_nullable()) return CastResult::Unknown;
  const std::optional<uintptr_t> known = vm::find_in_lookup_table(Type::from_handle(source), Type::from_handle(target));
  return known ? static_cast<CastResult>(*known) : CastResult::Unknown;
}

Bool32 can_cast(intptr_t source, intptr_t target) {
  return vm::is_instance_of(Type::from_handle(source), Type::from_handle(target), vm::Remember::IfFrequent);
}

void fail_cast(intptr_t source, intptr_t target) {
  vm::fail_cast(Type::from_handle(source), Type::from_handle(target));
}

Bool32 is_instance(intptr_t target, Bool32 must_be, ObjectHandleOnStack object) {
  const intptr_t source = object.get()->type->handle();
  const Bool32 answer = vm::passes_cast(object.get(), Type::from_handle(target), must_be, vm::Remember::IfFrequent);
  if (!answer && must_be) fail_cast(source, target);
  return answer;
}

Bool32 stream_has_overridden(Type* type, Bool32 is_read) {
  Type* stream = current_world().find_core_type("System.IO", "Stream");
  const auto overrides = [&](std::string_view name) {
    return vm::find_target(type, stream->find_method(name))->owner() != stream;
  };
  const bool reads = overrides("BeginRead") || overrides("EndRead");
  const bool writes = overrides("BeginWrite") || overrides("EndWrite");
  // CoreLib looks here before it asks.
  type->auxiliary_data->flags |= contract::stream_overrides_known | (reads ? contract::stream_overrides_read : 0) |
                                 (writes ? contract::stream_overrides_write : 0);
  return is_read ? reads : writes;
}

}  // namespace

NativeList method_table_natives() {
  static const Native natives[] = {
      leaf<&get_field_bytes>("System.Runtime.CompilerServices.MethodTable::GetNumInstanceFieldBytes"),
      leaf<&get_primitive_element_type>("System.Runtime.CompilerServices.MethodTable::GetPrimitiveCorElementType"),
      leaf<&get_matching_parent>("System.Runtime.CompilerServices.MethodTable::GetMethodTableMatchingParentClass"),
      leaf<&get_first_argument>("System.Runtime.CompilerServices.MethodTable::InstantiationArg0"),
      leaf<&get_loader_allocator_handle>("System.Runtime.CompilerServices.MethodTable::GetLoaderAllocatorHandle"),
      leaf<&find_cached_cast>("System.Runtime.CompilerServices.CastCache::TryGet"),
      leaf<&get_element_type>("TypeHandle_GetCorElementType"),
      native<&size_of>("ReflectionInvocation_SizeOf"),
      native<&can_cast>("TypeHandle_CanCastTo_NoCacheLookup"),
      native<&is_instance>("IsInstanceOf_NoCacheLookup"),
      native<&fail_cast>("ThrowInvalidCastException"),
      native<&stream_has_overridden>("Stream_HasOverriddenSlow"),
  };
  return natives;
}

}  // namespace hunch::runtime
