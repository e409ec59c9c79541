// System.RuntimeMethodHandle, whose native handle is a Method*.

#include <fmt/core.h>

#include "runtime/reflection/dynamic_method.h"
#include "runtime/reflection/handles.h"
#include "runtime/reflection/native_lists.h"
#include "vm/interop/callbacks.h"
#include "vm/loader/class_library.h"
#include "vm/loader/load_context.h"
#include "vm/types/constraints.h"
#include "vm/types/type_names.h"
#include "vm/validation/access.h"

namespace hunch::runtime {
namespace {

uint32_t get_attributes(Method* method) { return method->attributes(); }
uint32_t get_implementation_attributes(Object* method) { return method_of(method)->implementation_attributes(); }
Type* get_owner(Method* method) { return method->owner(); }
Token get_token(Method* method) { return method->token() != 0 ? method->token() : vm::make_token(Table::MethodDef, 0); }
const char* get_utf8_name(Method* method) { return method->name().data(); }
bool is_generic(Method* method) { return method->is_generic(); }
bool is_generic_definition(Method* method) { return method->is_generic_definition(); }
size_t count_generic_parameters(Method* method) { return method->instantiation().size(); }
bool is_dynamic(Method* method) { return method->kind() == vm::MethodKind::Dynamic; }
bool is_constructor(Method* method) { return method->is_constructor() || method->is_class_constructor(); }
Object* get_resolver(Method* method) { return is_dynamic(method) ? managed_resolver_of(method) : nullptr; }
Object* get_loader_allocator(Method* method) { return method->context().anchor(); }

// CoreLib takes any slot past the vtable to mean "not virtual".
uint32_t get_slot(Method* method) {
  if (method->is_virtual() && !method->is_static()) return method->vtable_slot();
  return method->owner()->vtable_size() + (is_dynamic(method) ? 0 : method->owner()->index_of(method));
}

const void* get_function_pointer(Method* method) {
  if (method->contains_generic_parameters()) {
    vm::fail(FailureKind::InvalidOperation,
             "Could not execute the method because either the method itself or the containing type is not fully "
             "instantiated.");
  }
  if (method->has_attribute("System.Runtime.InteropServices", "UnmanagedCallersOnlyAttribute"))
    return vm::callback_address(method);
  return method;
}

// The method with the same definition on another instantiation of its owner, with no arguments of its own.
Method* on_type(Method* method, Type* type) {
  Type* owner = method->token() != 0 ? type->find_ancestor(method->owner()->definition()) : nullptr;
  return owner != nullptr ? owner->method_for(method->token()) : method->uninstantiated();
}

Method* get_on_type(Method* method, Object* type) { return on_type(method, type_of(type)); }

Method* get_exact(Method* method, Object* type) {
  Method* moved = on_type(method, type_of(type));
  return method->is_generic() ? moved->instantiate(method->instantiation()) : moved;
}

Method* instantiate(Method* method, QCallTypeHandle owner, HandleOnStack<Array> argument_objects) {
  std::vector<Type*> arguments;
  if (argument_objects.get() != nullptr) {
    for (Object* argument : argument_objects.get()->span<Object*>()) arguments.push_back(type_of(argument));
  }
  Method* generic = on_type(method, owner.type());
  if (arguments.empty()) return generic;
  Method* exact = generic->instantiate(arguments);
  // A method's own parameters always fit, though their bounds name the class's parameters and not its arguments.
  if (!std::ranges::equal(arguments, generic->instantiation())) vm::check_constraints(exact);
  return exact;
}

Method* typical_definition(Method* method) { return on_type(method, method->owner()->definition()); }
bool is_typical_definition(Object* object) {
  Method* method = method_of(object);
  return method == typical_definition(method);
}

void get_typical_definition(Method* method, ObjectHandleOnStack result) {
  result.set(vm::runtime_method_stub_object(typical_definition(method)));
}

void strip_instantiation(Method* method, ObjectHandleOnStack result) {
  result.set(vm::runtime_method_stub_object(method->uninstantiated()));
}

void get_instantiation(Method* method, ObjectHandleOnStack result, Bool32 as_runtime_types) {
  if (!method->is_generic()) return;
  result.set(new_type_array(method->instantiation(), as_runtime_types ? CoreType::RuntimeType : CoreType::Type));
}

void construct_instantiation(Method* method, int32_t, StringHandleOnStack result) {
  std::string text;
  for (Type* argument : method->instantiation()) text += (text.empty() ? "" : ",") + vm::simple_name(argument);
  result.set(vm::new_string(fmt::format("[{}]", text)));
}

// `decorated` is null for an attribute of an assembly or a module, and `constructor` if it takes no arguments.
Bool32 is_attribute_visible(QCallTypeHandle attribute, Method* constructor, QCallTypeHandle decorated,
                            QCallModule home) {
  if (vm::is_of_class_library(*home.module)) return true;
  if (constructor == nullptr) constructor = attribute.type()->default_constructor();
  const vm::AccessRights rights(decorated.type() != nullptr ? decorated.type() : home.module->global_type());
  return rights.allow_member(attribute.type(),
                             constructor != nullptr ? constructor->attributes() : vm::member_flags::is_public);
}

Method* get_current_method(void*) {
  Method* caller = find_caller();
  return caller != nullptr ? typical_definition(caller) : nullptr;
}

// Makes a CoreLib object for each of `count` things and stores them in an array field of `body`.
void fill_array(ObjectHandleOnStack body, vm::LiteralName field, std::string_view class_name, size_t count,
                FunctionRef<void(Object*, size_t)> describe) {
  Type* type = current_world().find_core_type("System.Reflection", class_name);
  const Root<Array> array(vm::new_vector(type->parent()->vector_type(), static_cast<intptr_t>(count)));
  vm::set_field(body.get(), field, array);
  for (size_t i = 0; i < count; ++i) {
    Object* item = vm::new_object(type);
    describe(item, i);
    vm::store_reference(&array->elements<Object*>()[i], item);
  }
}

void get_body(Method* method, QCallTypeHandle, ObjectHandleOnStack result) {
  if (method->token() == 0 || method->module()->metadata().get(column::method_def_address, method->token()) == 0)
    return;
  const vm::MethodBody* body = method->body();
  for (const vm::LocalVariable& local : body->locals) vm::runtime_type_object(local.type);

  result.set(vm::new_object(current_world().find_core_type("System.Reflection", "RuntimeMethodBody")));
  vm::field<Token>(result.get(), "_localSignatureMetadataToken") = body->locals_signature;
  vm::field<int32_t>(result.get(), "_maxStackSize") = body->max_stack;
  vm::field<bool>(result.get(), "_initLocals") = body->init_locals;
  Array* il = new_byte_array(body->il);
  vm::set_field(result.get(), "_IL", il);

  fill_array(result, "_localVariables", "RuntimeLocalVariableInfo", body->locals.size(), [&](Object* item, size_t i) {
    vm::set_field(item, "_type", vm::runtime_type_object(body->locals[i].type));
    vm::field<int32_t>(item, "_localIndex") = static_cast<int32_t>(i);
    vm::field<bool>(item, "_isPinned") = body->locals[i].is_pinned;
  });
  fill_array(result, "_exceptionHandlingClauses", "RuntimeExceptionHandlingClause", body->clauses.size(),
             [&](Object* item, size_t i) {
               const vm::ExceptionClause& clause = body->clauses[i];
               vm::set_field(item, "_methodBody", result.get());
               vm::field<uint32_t>(item, "_flags") = static_cast<uint32_t>(clause.kind);
               vm::field<uint32_t>(item, "_tryOffset") = clause.try_start;
               vm::field<uint32_t>(item, "_tryLength") = clause.try_end - clause.try_start;
               vm::field<uint32_t>(item, "_handlerOffset") = clause.handler_start;
               vm::field<uint32_t>(item, "_handlerLength") = clause.handler_end - clause.handler_start;
               vm::field<uint32_t>(item, "_catchMetadataToken") = clause.catch_type;
               vm::field<uint32_t>(item, "_filterOffset") = clause.filter_start;
             });
}

// These are hints to compile early. We load the IL, which reports what is wrong with it, and compile at the first call.
void compile_method(Method* method) { method->body(); }
void prepare_delegate(ObjectHandleOnStack) {}
void prepare_method(Method* method, const intptr_t* arguments, int32_t count) {
  if (method->is_abstract()) vm::fail(FailureKind::Argument, "Abstract methods cannot be prepared.");
  const auto is_closed = [](intptr_t handle) {
    return handle != 0 && !Type::from_handle(handle)->contains_generic_parameters();
  };
  const bool is_exact =
      count == 0 ? !method->contains_generic_parameters()
                 : count == std::ssize(method->owner()->instantiation()) + std::ssize(method->instantiation()) &&
                       std::all_of(arguments, arguments + count, is_closed);
  if (!is_exact) vm::fail(FailureKind::Argument, "The given generic instantiation was invalid.");
  method->body();
}

}  // namespace

NativeList runtime_method_handle_natives() {
  static const Native natives[] = {
      leaf<&get_attributes>("System.RuntimeMethodHandle::GetAttributes"),
      leaf<&get_owner>("System.RuntimeMethodHandle::GetMethodTable"),
      leaf<&get_token>("System.RuntimeMethodHandle::GetMethodDef"),
      leaf<&get_utf8_name>("System.RuntimeMethodHandle::GetUtf8NameInternal"),
      leaf<&is_generic>("System.RuntimeMethodHandle::HasMethodInstantiation"),
      leaf<&is_generic_definition>("System.RuntimeMethodHandle::IsGenericMethodDefinition"),
      leaf<&count_generic_parameters>("System.RuntimeMethodHandle::GetGenericParameterCount"),
      leaf<&is_dynamic>("System.RuntimeMethodHandle::IsDynamicMethod"),
      leaf<&is_constructor>("System.RuntimeMethodHandle::IsConstructor"),
      leaf<&get_resolver>("System.RuntimeMethodHandle::GetResolver"),
      leaf<&get_loader_allocator>("System.RuntimeMethodHandle::GetLoaderAllocatorInternal"),
      native<&get_implementation_attributes>("System.RuntimeMethodHandle::GetImplAttributes"),
      native<&get_slot>("System.RuntimeMethodHandle::GetSlot"),
      native<&get_exact>("System.RuntimeMethodHandle::GetStubIfNeededInternal"),
      native<&get_on_type>("System.RuntimeMethodHandle::GetMethodFromCanonical"),
      native<&is_typical_definition>("System.RuntimeMethodHandle::IsTypicalMethodDefinition"),
      native<&instantiate>("RuntimeMethodHandle_GetStubIfNeededSlow"),
      native<&get_typical_definition>("RuntimeMethodHandle_GetTypicalMethodDefinition"),
      native<&strip_instantiation>("RuntimeMethodHandle_StripMethodInstantiation"),
      native<&get_instantiation>("RuntimeMethodHandle_GetMethodInstantiation"),
      native<&construct_instantiation>("RuntimeMethodHandle_ConstructInstantiation"),
      native<&get_function_pointer>("RuntimeMethodHandle_GetFunctionPointer"),
      native<&is_attribute_visible>("RuntimeMethodHandle_IsCAVisibleFromDecoratedType"),
      native<&get_body>("RuntimeMethodHandle_GetMethodBody"),
      native<&get_current_method>("MethodBase_GetCurrentMethod"),
      native<&compile_method>("ReflectionInvocation_CompileMethod"),
      native<&prepare_method>("ReflectionInvocation_PrepareMethod"),
      native<&prepare_delegate>("ReflectionInvocation_PrepareDelegate"),
  };
  return natives;
}

}  // namespace hunch::runtime
