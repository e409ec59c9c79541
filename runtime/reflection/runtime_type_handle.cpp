// System.RuntimeTypeHandle: what a type is, what it is made of, and what can be made of it.

#include <algorithm>

#include "gc/heap.h"
#include "runtime/reflection/handles.h"
#include "runtime/reflection/native_lists.h"
#include "vm/contract/values.h"
#include "vm/dispatch/virtual_dispatch.h"
#include "vm/limits.h"
#include "vm/loader/load_context.h"
#include "vm/types/casting.h"
#include "vm/types/constraints.h"
#include "vm/types/slot_map.h"
#include "vm/types/type_names.h"

namespace hunch::runtime {
namespace {

namespace contract = vm::contract;

intptr_t handle_or_null(const Type* type) { return type != nullptr ? type->handle() : 0; }
void set_type(ObjectHandleOnStack result, Type* type) { result.set(vm::runtime_type_object(type)); }

void get_runtime_type(intptr_t handle, ObjectHandleOnStack result) { set_type(result, Type::from_handle(handle)); }
Object* get_assembly(Object* type) { return assembly_object(type_of(type)->module()->assembly()); }
Object* get_module(Object* type) { return module_object(type_of(type)->module()); }
uint32_t get_attributes(Object* type) { return type_of(type)->attributes(); }
intptr_t get_element(intptr_t handle) { return handle_or_null(Type::from_handle(handle)->element()); }
uint32_t get_rank(Object* type) { return type_of(type)->rank(); }
const char* get_utf8_name(Type* type) { return type->name().data(); }
bool is_generic_variable(Object* type) { return type_of(type)->is_generic_parameter(); }
uint32_t get_generic_variable_index(Object* type) { return type_of(type)->generic_parameter_index(); }
bool contains_generic_variables(Object* type) { return type_of(type)->contains_generic_parameters(); }
bool is_unmanaged_function_pointer(Object* type) {
  return type_of(type)->is_function_pointer() && type_of(type)->function_signature().is_unmanaged();
}

// No two types share a canonical form, but CoreLib asks in order to match members of one definition.
bool have_same_definition(Object* left, Object* right) {
  return type_of(left)->definition() == type_of(right)->definition();
}

Token get_token(Object* type) {
  const Token token = type_of(type)->token();
  return token != 0 ? token : vm::make_token(Table::TypeDef, 0);
}

bool is_visible(Type* type) {
  if (type->element() != nullptr) return is_visible(type->element());
  if (type->is_function_pointer()) {
    return is_visible(type->function_signature().return_type) &&
           std::ranges::all_of(type->function_signature().parameters, is_visible);
  }
  if (type->definition() != type && !std::ranges::all_of(type->instantiation(), is_visible)) return false;
  // The types around it are not loaded, since Reflection.Emit may not have finished them.
  uint32_t visibility = type->attributes() & vm::type_flags::visibility_mask;
  Token row = type->token();
  for (uint32_t depth = 0; visibility == vm::type_flags::nested_public && depth < vm::limits::nesting; ++depth) {
    const vm::Metadata& metadata = type->module()->metadata();
    row = metadata.enclosing_type(row);
    if (row == 0) return false;
    visibility = metadata.get(column::type_def_flags, row) & vm::type_flags::visibility_mask;
  }
  return visibility == vm::type_flags::is_public;
}

Bool32 get_is_visible(QCallTypeHandle handle) { return is_visible(handle.type()); }

void construct_name(QCallTypeHandle handle, int32_t format, StringHandleOnStack result) {
  Type* type = handle.type();
  std::string name;
  if ((format & contract::format_full_instantiation) != 0) {
    name = vm::serialized_name(type, &full_name_of);
  } else {
    name = (format & contract::format_namespace) != 0 ? type->full_name() : vm::simple_name(type);
  }
  if ((format & contract::format_assembly) != 0) name += ", " + full_name_of(type->module()->assembly());
  result.set(vm::new_string(name));
}

intptr_t get_enclosing_type(intptr_t handle) { return handle_or_null(Type::from_handle(handle)->enclosing_type()); }
intptr_t get_parameter_owner(intptr_t handle) { return vm::declaring_type(Type::from_handle(handle))->handle(); }

void get_declaring_method(QCallTypeHandle handle, ObjectHandleOnStack result) {
  if (Method* method = vm::declaring_method(handle.type())) result.set(vm::runtime_method_stub_object(method));
}

// An instantiation has an entry for each of its definition's, even where its arguments make two of them equal.
std::vector<Type*> listed_interfaces(Type* type) {
  std::vector<Type*> listed;
  if (type->definition() != type) {
    listed = listed_interfaces(type->definition());
    for (Type*& interface : listed) interface = interface->substitute(type->generic_context());
    return listed;
  }
  if (type->parent() != nullptr) listed = listed_interfaces(type->parent());
  for (Type* interface : type->interfaces()) {
    if (std::ranges::find(listed, interface) == listed.end()) listed.push_back(interface);
  }
  return listed;
}

// CoreLib adds a vector's generic interfaces itself.
void get_interfaces(Type* type, ObjectHandleOnStack result) {
  result.set(new_type_array(listed_interfaces(type->is_array() ? type->parent() : type)));
}

void get_constraints(QCallTypeHandle handle, ObjectHandleOnStack result) {
  if (!handle.type()->is_generic_parameter()) vm::fail(FailureKind::Argument, "The handle is invalid.");
  result.set(new_type_array(vm::constraints_of(handle.type())));
}

void get_instantiation(QCallTypeHandle handle, ObjectHandleOnStack result, Bool32 as_runtime_types) {
  const TypeList arguments = handle.type()->instantiation();
  if (!arguments.empty())
    result.set(new_type_array(arguments, as_runtime_types ? CoreType::RuntimeType : CoreType::Type));
}

void get_function_pointer_types(QCallTypeHandle handle, ObjectHandleOnStack result) {
  const vm::Signature& signature = handle.type()->function_signature();
  std::vector<Type*> types{signature.return_type};
  types.insert(types.end(), signature.parameters.begin(), signature.parameters.end());
  result.set(new_type_array(types));
}

void instantiate(QCallTypeHandle handle, const intptr_t* handles, int32_t count, ObjectHandleOnStack result) {
  Type* type = handle.type()->instantiate(types_of_handles(handles, count));
  vm::check_constraints(type);
  set_type(result, type);
}

Bool32 satisfies_constraints(QCallTypeHandle parameter, QCallTypeHandle type_context, Method* method_context,
                             QCallTypeHandle argument) {
  vm::GenericContext generics;
  if (type_context.type() != nullptr) generics.class_arguments = type_context.type()->instantiation();
  if (method_context != nullptr) generics.method_arguments = method_context->instantiation();
  return vm::satisfies_constraints(parameter.type(), argument.type(), generics);
}

void get_definition(QCallTypeHandle handle, ObjectHandleOnStack result) {
  set_type(result, handle.type()->definition());
}
void make_vector(QCallTypeHandle handle, ObjectHandleOnStack result) { set_type(result, handle.type()->vector_type()); }
void make_byref(QCallTypeHandle handle, ObjectHandleOnStack result) { set_type(result, handle.type()->byref_type()); }
void make_pointer(QCallTypeHandle handle, ObjectHandleOnStack result) {
  set_type(result, handle.type()->pointer_type());
}
void make_array(QCallTypeHandle handle, uint32_t rank, ObjectHandleOnStack result) {
  set_type(result, handle.type()->array_type(rank));
}

Method* get_first_method(Object* object) {
  Type* type = type_of(object);
  return type->method_count() != 0 ? type->method_at(0) : nullptr;
}

void get_next_method(Method** cursor) {
  const vm::RootedInteriors rooted(&cursor);
  Type* type = (*cursor)->owner();
  const uint32_t next = type->index_of(*cursor) + 1;
  Method* method = next < type->method_count() ? type->method_at(next) : nullptr;
  *cursor = method;
}

// Instance fields come first and thread statics last. Literals have no handles: CoreLib reads them from the metadata.
Bool32 get_fields(Type* type, Field** buffer, int32_t* count) {
  std::vector<Field*> fields(type->instance_fields().begin(), type->instance_fields().end());
  for (const bool thread_statics : {false, true}) {
    for (Field& field : type->fields()) {
      if (field.is_static() && !field.is_literal() && field.is_thread_static() == thread_statics)
        fields.push_back(&field);
    }
  }
  const bool fits = std::ssize(fields) <= *count;
  if (fits) std::ranges::copy(fields, buffer);
  *count = static_cast<int32_t>(fields.size());
  return fits;
}

std::vector<Method*> static_virtual_methods(Type* type) {
  std::vector<Method*> methods;
  for (uint32_t i = 0; type->is_interface() && i < type->method_count(); ++i) {
    if (type->method_at(i)->is_static() && type->method_at(i)->is_virtual()) methods.push_back(type->method_at(i));
  }
  return methods;
}

uint32_t count_virtuals(Object* type) { return type_of(type)->vtable_size(); }

size_t count_all_virtuals(QCallTypeHandle handle) {
  return handle.type()->vtable_size() + static_virtual_methods(handle.type()).size();
}

// An explicit override, such as one with a covariant result, fills the slot of a method that it does not match.
Method* occupant_of_slot(Type* type, Method* declaration) {
  if (type->is_interface() || type == declaration->owner() || declaration->is_generic()) return declaration;
  Method* target = vm::find_target(type, declaration);
  return target != nullptr ? target : declaration;
}

// An interface's static virtual methods are numbered after its instance ones.
Method* get_method_at(Type* type, uint32_t slot) {
  for (Type* level = type->is_array() ? type->parent() : type; level != nullptr; level = level->parent()) {
    for (const vm::SlotMap::Entry& entry : vm::slot_map(level->definition()).declared) {
      if (entry.slot == slot) return occupant_of_slot(type, level->method_for(entry.method));
    }
  }
  const std::vector<Method*> statics = static_virtual_methods(type);
  if (slot - type->vtable_size() >= statics.size()) vm::fail(FailureKind::Argument, "The slot is out of range.");
  return statics[slot - type->vtable_size()];
}

void verify_interface_is_implemented(QCallTypeHandle handle, QCallTypeHandle interface) {
  if (!interface.type()->is_interface()) vm::fail(FailureKind::Argument, "Type passed must be an interface.");
  if (handle.type()->is_interface()) vm::fail(FailureKind::Argument, "'this' type cannot be an interface itself.");
  if (!vm::is_assignable(handle.type(), interface.type())) vm::fail(FailureKind::Argument, "Interface not found.");
}

Method* get_interface_implementation(QCallTypeHandle handle, QCallTypeHandle, Method* declaration) {
  try {
    Method* found = vm::find_target(handle.type(), declaration);
    return found != nullptr && found->is_abstract() && found->owner()->is_interface() ? nullptr : found;
  } catch (const vm::Failure& failure) {
    if (failure.kind != FailureKind::AmbiguousImplementation) throw;
    return nullptr;
  }
}

// The handle goes when the type does.
gc::Handle* allocate_gc_handle(QCallTypeHandle owner, int32_t kind) {
  gc::Heap* heap = current_world().heap;
  gc::Handle* handle = heap->new_handle(static_cast<gc::HandleKind>(kind), nullptr);
  owner.type()->context().on_unload([heap, handle] { heap->free_handle(handle); });
  return handle;
}

intptr_t free_gc_handle(QCallTypeHandle owner, gc::Handle* handle) {
  handle->target = nullptr;
  if (!owner.type()->context().is_collectible()) current_world().heap->free_handle(handle);
  return 0;
}

void* allocate_associated_memory(QCallTypeHandle handle, uint32_t size) {
  return handle.type()->context().allocate(size);
}

void register_dependency(QCallTypeHandle handle, QCallAssembly user) {
  vm::LoadContext& used = handle.type()->context();
  if (!used.is_collectible()) return;
  if (user.assembly == nullptr || !user.assembly->context().is_collectible())
    vm::fail(FailureKind::NotSupported, "A non-collectible assembly may not reference a collectible assembly.");
  user.assembly->context().keep_alive(used);
}

}  // namespace

NativeList runtime_type_handle_natives() {
  static const Native natives[] = {
      native<&get_runtime_type>("RuntimeTypeHandle_GetRuntimeTypeFromHandleSlow"),
      native<&get_assembly>("System.RuntimeTypeHandle::GetAssemblyIfExists"),
      native<&get_module>("System.RuntimeTypeHandle::GetModuleIfExists"),
      leaf<&get_attributes>("System.RuntimeTypeHandle::GetAttributes"),
      leaf<&get_element>("System.RuntimeTypeHandle::GetElementTypeHandle"),
      leaf<&have_same_definition>("System.RuntimeTypeHandle::CompareCanonicalHandles"),
      leaf<&get_rank>("System.RuntimeTypeHandle::GetArrayRank"),
      leaf<&get_token>("System.RuntimeTypeHandle::GetToken"),
      leaf<&get_utf8_name>("System.RuntimeTypeHandle::GetUtf8NameInternal"),
      leaf<&is_generic_variable>("System.RuntimeTypeHandle::IsGenericVariable"),
      leaf<&contains_generic_variables>("System.RuntimeTypeHandle::ContainsGenericVariables/1"),
      leaf<&is_unmanaged_function_pointer>("System.RuntimeTypeHandle::IsUnmanagedFunctionPointer"),
      native<&get_generic_variable_index>("System.RuntimeTypeHandle::GetGenericVariableIndex/1"),
      native<&get_first_method>("System.RuntimeTypeHandle::GetFirstIntroducedMethod"),
      native<&get_next_method>("System.RuntimeTypeHandle::GetNextIntroducedMethod"),
      native<&count_virtuals>("System.RuntimeTypeHandle::GetNumVirtuals"),
      native<&count_all_virtuals>("RuntimeTypeHandle_GetNumVirtualsAndStaticVirtuals"),
      native<&get_method_at>("RuntimeTypeHandle_GetMethodAt"),
      native<&get_fields>("RuntimeTypeHandle_GetFields"),
      native<&get_interfaces>("RuntimeTypeHandle_GetInterfaces"),
      native<&get_constraints>("RuntimeTypeHandle_GetConstraints"),
      native<&get_instantiation>("RuntimeTypeHandle_GetInstantiation"),
      native<&get_function_pointer_types>("RuntimeTypeHandle_GetArgumentTypesFromFunctionPointer"),
      native<&get_enclosing_type>("RuntimeTypeHandle_GetDeclaringTypeHandle"),
      native<&get_parameter_owner>("RuntimeTypeHandle_GetDeclaringTypeHandleForGenericVariable"),
      native<&get_declaring_method>("RuntimeTypeHandle_GetDeclaringMethodForGenericParameter"),
      native<&get_definition>("RuntimeTypeHandle_GetGenericTypeDefinition"),
      native<&get_is_visible>("RuntimeTypeHandle_IsVisible"),
      native<&construct_name>("RuntimeTypeHandle_ConstructName"),
      native<&instantiate>("RuntimeTypeHandle_Instantiate"),
      native<&satisfies_constraints>("RuntimeTypeHandle_SatisfiesConstraints"),
      native<&make_array>("RuntimeTypeHandle_MakeArray"),
      native<&make_vector>("RuntimeTypeHandle_MakeSZArray"),
      native<&make_byref>("RuntimeTypeHandle_MakeByRef"),
      native<&make_pointer>("RuntimeTypeHandle_MakePointer"),
      native<&verify_interface_is_implemented>("RuntimeTypeHandle_VerifyInterfaceIsImplemented"),
      native<&get_interface_implementation>("RuntimeTypeHandle_GetInterfaceMethodImplementation"),
      native<&allocate_associated_memory>("RuntimeTypeHandle_AllocateTypeAssociatedMemory"),
      native<&register_dependency>("RuntimeTypeHandle_RegisterCollectibleTypeDependency"),
      native<&allocate_gc_handle>("QCall_GetGCHandleForTypeHandle"),
      native<&free_gc_handle>("QCall_FreeGCHandleForTypeHandle"),
  };
  return natives;
}

}  // namespace hunch::runtime
