// The natives of System.StubHelpers that make custom marshalers.

#include <fmt/core.h>

#include "runtime/corelib/core_natives.h"
#include "runtime/reflection/handles.h"
#include "vm/execution/invoke.h"
#include "vm/interop/interop_services.h"
#include "vm/interop/native_layout.h"
#include "vm/loader/library_version.h"
#include "vm/loader/load_context.h"

namespace hunch::runtime {
namespace {

std::string_view read_text(vm::ByteReader& reader) {
  const vm::Bytes bytes = reader.take(reader.compressed());
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

Method* find_factory(Type* type, std::string_view name) {
  Type* marshaler_interface = this_world().find_core_type("System.Runtime.InteropServices", "ICustomMarshaler");
  Method* factory = type->try_find_method("GetInstance", 1);
  if (factory == nullptr || !factory->is_static() || factory->signature().return_type != marshaler_interface ||
      !factory->signature().parameters[0]->is_string()) {
    vm::fail(FailureKind::Application,
             fmt::format("Custom marshaler '{}' does not implement a static GetInstance method that takes a single "
                         "string parameter and returns an ICustomMarshaler.",
                         name));
  }
  return factory;
}

Object* new_custom_marshaler(Type* type, std::string_view cookie) {
  Method* factory = find_factory(type, type->full_name());
  if (Object* marshaler = vm::call<Object*>(factory, vm::new_string(cookie))) return marshaler;
  vm::fail(FailureKind::Application,
           fmt::format("A call to GetInstance() for custom marshaler '{}' returned null, which is not allowed.",
                       type->full_name()));
}

// `owner` lives in `context`.
Object* cached_marshaler(const void* owner, vm::LoadContext& context, vm::Bytes marshal_as,
                         FunctionRef<Object*()> make) {
  vm::InteropServices& interop = *this_world().interop;
  const std::pair<const void*, std::string> key(owner, std::string(marshal_as.begin(), marshal_as.end()));
  std::unique_lock lock(interop.marshalers_mutex);
  Object**& root = interop.custom_marshalers[key];
  if (root == nullptr) {
    root = context.allocate_root();
    context.on_unload([&interop, key] {
      const std::lock_guard unloading(interop.marshalers_mutex);
      interop.custom_marshalers.erase(key);
    });
  }
  if (*root == nullptr) {
    lock.unlock();
    Object* marshaler = make();
    lock.lock();
    if (*root == nullptr) *root = marshaler;
  }
  return *root;
}

// Assemblies that name a marshaler alike may share it. Each remembers it too, to spare resolving the name.
void get_custom_marshaler(Method* method, Token parameter, intptr_t /*type*/, ObjectHandleOnStack result) {
  Assembly* assembly = method->module()->assembly();
  const vm::Bytes marshal_as = vm::marshal_as_blob(method->module(), parameter);
  result.set(cached_marshaler(assembly, assembly->context(), marshal_as, [&] {
    vm::ByteReader reader(marshal_as);
    reader.byte();      // UnmanagedType.CustomMarshaler.
    read_text(reader);  // A GUID and a native type's name, both unused.
    read_text(reader);
    Type* type = resolve_type_name(read_text(reader), assembly);
    const auto make = [&] { return new_custom_marshaler(type, read_text(reader)); };
    if (!vm::behavior_of(this_world()).shares_custom_marshalers) return make();
    return cached_marshaler(type, type->context(), marshal_as, make);
  }));
}

}  // namespace

NativeList stub_helpers_natives() {
  static const Native natives[] = {
      native<get_custom_marshaler>("StubHelpers_CreateCustomMarshaler"),
  };
  return natives;
}

}  // namespace hunch::runtime
