// NativeLibrary, and the order in which a library is looked for.

#include "runtime/corelib/native_library.h"

#include "base/bundle.h"
#include "base/text.h"
#include "runtime/corelib/core_natives.h"
#include "runtime/reflection/assembly_load_context.h"
#include "runtime/reflection/handles.h"
#include "vm/dispatch/virtual_dispatch.h"
#include "vm/execution/invoke.h"
#include "vm/interop/interop_services.h"
#include "vm/loader/load_context.h"

namespace hunch::runtime {
namespace {

constexpr std::string_view interop_services = "System.Runtime.InteropServices";

// A DllImportSearchPath, if the program gave one.
using SearchPath = std::optional<uint32_t>;

SearchPath declared_search_path(Module* module, Token owner) {
  const std::optional<vm::Bytes> attribute =
      module->metadata().find_attribute(owner, {interop_services, "DefaultDllImportSearchPathsAttribute"});
  if (!attribute) return std::nullopt;
  vm::ByteReader reader(*attribute);
  reader.read<uint16_t>();  // The prolog.
  return reader.read<uint32_t>();
}

SearchPath default_search_path(Assembly* assembly) {
  return declared_search_path(assembly->module(), make_token(Table::Assembly, 1));
}

// The other flags name folders of Windows. They all stand for the system's own search.
vm::LibrarySearch search_for(Assembly* assembly, SearchPath flags) {
  constexpr uint32_t assembly_directory = 2;
  const std::string path = path_outside_bundle(assembly->path());
  const bool looks_beside = !flags || (*flags & assembly_directory) != 0;
  return {looks_beside ? path.substr(0, path.rfind('/') + 1) : "", flags != assembly_directory};
}

Method* load_context_method(std::string_view name) {
  return this_world().find_core_type("System.Runtime.Loader", "AssemblyLoadContext")->find_method(name);
}

void* ask_import_resolver(std::string_view name, Assembly* assembly, SearchPath flags) {
  Type* type = this_world().find_core_type(interop_services, "NativeLibrary");
  if (*static_cast<Object**>(type->find_field("s_nativeDllResolveMap")->static_address()) == nullptr) return nullptr;
  Method* method = type->find_method("LoadLibraryCallbackStub", 4);
  const Root<> text(vm::new_string(name));
  Object* requester = assembly_object(assembly);
  return vm::call<void*>(method, text.get(), requester, flags.has_value(), flags.value_or(0));
}

void* ask_load_context(std::string_view name, vm::LoadContext& context) {
  if (&context == &this_world().default_context() || context.managed_handle == 0) return nullptr;
  Method* method = vm::resolve_virtual(context_object(context)->type, load_context_method("LoadUnmanagedDll"));
  const Root<> text(vm::new_string(name));
  return vm::call<void*>(method, context_object(context), text.get());
}

void* raise_resolving_event(std::string_view name, Assembly* assembly) {
  const vm::LoadContext& context = assembly->context().binder();
  if (context.managed_handle == 0) return nullptr;
  Method* method = load_context_method("GetResolvedUnmanagedDll");
  const Root<> text(vm::new_string(name));
  Object* requester = assembly_object(assembly);
  return vm::call<void*>(method, context_object(context), requester, text.get());
}

// The load context's own method, then `search`, then the context's event.
void* find_library(std::string_view name, Assembly* assembly, FunctionRef<void*()> search) {
  if (void* library = ask_load_context(name, assembly->context().binder())) return library;
  try {
    const vm::NativeScope blocking;
    return search();
  } catch (const vm::Failure&) {
    if (void* library = raise_resolving_event(name, assembly)) return library;
    throw;
  }
}

void* load_by_name(const char16_t* wide_name, QCallAssembly caller, Bool32 has_flags, uint32_t flags,
                   Bool32 must_succeed) {
  const std::string name = to_utf8(wide_name);
  const vm::LibrarySearch search =
      search_for(caller.assembly, has_flags != 0 ? flags : default_search_path(caller.assembly));
  vm::NativeLibraries& libraries = this_world().interop->libraries;
  try {
    return find_library(name, caller.assembly, [&] { return libraries.open(name, search); });
  } catch (const vm::Failure&) {
    if (must_succeed != 0) throw;
    return nullptr;
  }
}

}  // namespace

void* load_library_of(Method* pinvoke) {
  const std::string_view name = pinvoke->native_import().library;
  Assembly* assembly = pinvoke->module()->assembly();
  SearchPath flags = declared_search_path(pinvoke->module(), pinvoke->token());
  if (!flags) flags = default_search_path(assembly);
  if (void* library = ask_import_resolver(name, assembly, flags)) return library;
  vm::NativeLibraries& libraries = pinvoke->world().interop->libraries;
  return find_library(name, assembly, [&] { return libraries.load(name, search_for(assembly, flags)); });
}

NativeList native_library_natives() {
  static const Native natives[] = {
      native<load_by_name>("NativeLibrary_LoadByName"),
  };
  return natives;
}

}  // namespace hunch::runtime
