#include "runtime/reflection/handles.h"

#include <algorithm>

#include "base/text.h"
#include "vm/exceptions/exceptions.h"
#include "vm/execution/invoke.h"
#include "vm/frames/frames.h"
#include "vm/loader/load_context.h"
#include "vm/loader/publish.h"

namespace hunch::runtime {
namespace {

Object* exposed_object(vm::LoadContext& context, std::atomic<Object**>& cell, FunctionRef<Object*()> create) {
  return *vm::lazily(cell, [&] {
    const vm::Pin stays_loaded(context.anchor());
    Object** root = context.allocate_root();
    *root = create();
    return root;
  });
}

// Whether the frame only carries a call made through reflection.
bool is_invocation_machinery(const Method* method) {
  if (method->kind() == vm::MethodKind::Dynamic) return method->name().starts_with("InvokeStub_");
  const Type* owner = method->owner();
  return owner->module()->is_core_library() && method->name().find("Invoke") != std::string_view::npos &&
         (owner->namespace_name() == "System.Reflection" || owner->is(CoreType::RuntimeMethodHandle));
}

}  // namespace

Method* method_of(Object* method_info) {
  if (method_info == nullptr) return nullptr;
  if (method_info->type->is(CoreType::RuntimeMethodInfoStub)) return vm::field<Method*>(method_info, "m_value");
  return vm::field<Method*>(method_info, "m_handle");
}

Assembly* assembly_of(Object* runtime_assembly) {
  return runtime_assembly == nullptr ? nullptr : vm::field<Assembly*>(runtime_assembly, "m_assembly");
}

Module* module_of(Object* runtime_module) {
  return runtime_module == nullptr ? nullptr : vm::field<Module*>(runtime_module, "m_pData");
}

std::vector<Type*> types_of_handles(const intptr_t* handles, int32_t count) {
  std::vector<Type*> types;
  for (const intptr_t handle : std::span(handles, count)) {
    if (handle == 0) vm::fail(FailureKind::ArgumentNull, "The handle is invalid.");
    types.push_back(Type::from_handle(handle));
  }
  return types;
}

Object* assembly_object(Assembly* assembly) {
  return exposed_object(assembly->context(), assembly->exposed_object, [&] {
    Object* object = vm::new_object(current_world().core_type(CoreType::RuntimeAssembly));
    vm::field<Assembly*>(object, "m_assembly") = assembly;
    vm::field<Object*>(object, "m_syncRoot") = assembly->context().anchor();
    return object;
  });
}

Object* module_object(Module* module) {
  return exposed_object(module->context(), module->exposed_object, [&] {
    const Root<> assembly(assembly_object(module->assembly()));
    Object* object = vm::new_object(current_world().core_type(CoreType::RuntimeModule));
    vm::field<Module*>(object, "m_pData") = module;
    vm::set_field(object, "m_runtimeAssembly", assembly);
    return object;
  });
}

Array* new_type_array(TypeList types, CoreType element) {
  std::vector<Object*> objects;
  objects.reserve(types.size());
  for (Type* type : types) objects.push_back(vm::runtime_type_object(type));
  Array* array = vm::new_vector(current_world().core_type(element)->vector_type(), std::ssize(types));
  std::ranges::copy(objects, array->elements<Object*>());  // Frozen objects need no barrier.
  return array;
}

Array* new_byte_array(vm::Bytes bytes) {
  Array* array = vm::new_vector(current_world().core_type(CoreType::Byte)->vector_type(), std::ssize(bytes));
  std::ranges::copy(bytes, array->elements());
  return array;
}

std::string full_name_of(Assembly* assembly) {
  Method* getter = current_world().core_type(CoreType::RuntimeAssembly)->find_method("get_FullName");
  return vm::to_utf8(vm::call<vm::String*>(getter, assembly_object(assembly)));
}

Type* resolve_type_name(std::string_view name, Assembly* requester, Method* unsafe_accessor) {
  vm::World& world = current_world();
  Type* character = world.core_type(CoreType::Char);
  Type* boolean = world.core_type(CoreType::Boolean);
  Type* const parameters[] = {world.find_core_type("System", "ReadOnlySpan`1")->instantiate({&character, 1}),
                              world.core_type(CoreType::RuntimeAssembly), boolean, boolean,
                              world.core_type(CoreType::IntPtr)};
  Method* helper =
      world.find_core_type("System.Reflection", "TypeNameResolver")->find_method("GetTypeHelper", parameters);
  const std::u16string text = to_utf16(name);
  Span<const char16_t> span{text.data(), static_cast<int32_t>(text.size())};
  Root<> assembly(assembly_object(requester));
  bool must_exist = true;
  bool needs_assembly_name = false;
  void* arguments[] = {&span, assembly.address(), &must_exist, &needs_assembly_name,
                       static_cast<void*>(&unsafe_accessor)};
  Root<> type;
  vm::invoke(helper, arguments, type.address());
  return type_of(type);
}

Method* find_caller(uint32_t levels_up) {
  Method* caller = nullptr;
  bool passed_mark = false;
  vm::for_each_logical_frame([&](const vm::LogicalFrame& frame) {
    const bool has_mark = frame.method->requires_security_object() && frame.method->module()->is_core_library();
    if (passed_mark && !has_mark && !is_invocation_machinery(frame.method) && levels_up-- == 0) caller = frame.method;
    passed_mark |= has_mark;
    return caller == nullptr;
  });
  return caller;
}

bool equal_ignoring_case(std::string_view left, std::string_view right) {
  const auto is_ascii = [](unsigned char c) { return c < 0x80; };
  if (std::ranges::all_of(left, is_ascii) && std::ranges::all_of(right, is_ascii)) {
    return left.size() == right.size() && vm::fold_case(std::string(left)) == vm::fold_case(std::string(right));
  }
  constexpr int32_t ordinal_ignore_case = 5;
  Method* equals = current_world().core_type(CoreType::String)->find_method("Equals", 3);
  const Root<vm::String> first(vm::new_string(left));
  vm::String* second = vm::new_string(right);
  return vm::call<uint8_t>(equals, first.get(), second, ordinal_ignore_case) != 0;
}

void throw_new(std::string_view namespace_name, std::string_view name, std::string_view message, Object* inner) {
  const Root<> cause(inner);
  vm::World& world = current_world();
  Type* type = world.find_core_type(namespace_name, name);
  Type* const parameters[] = {world.core_type(CoreType::String), world.core_type(CoreType::Exception)};
  Method* constructor = type->find_method(".ctor", parameters);
  const Root<> exception(vm::new_object(type));
  vm::String* text = vm::new_string(message);
  vm::call(constructor, exception.get(), text, cause.get());
  vm::throw_exception(exception);
}

}  // namespace hunch::runtime
