// NativeLibrary, and the order in which a library is looked for.

#include "runtime/corelib/native_library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "base/text.h"
#include "runtime/corelib/core_natives.h"
#include "runtime/reflection/handles.h"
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
  const std::string& path = assembly->path();
  const bool looks_beside = !flags || (*flags & assembly_directory) != 0;
  return {looks_beside ? path.substr(0, path.rfind('/') + 1) : "", flags != assembly_directory};
}

Method* load_context_method(std::string_view name) {
  return this_world().find_core_type("System.Runtime.Loader", "AssemblyLoadContext")->find_method(name);
}

void* ask_import_resolver(std::string_view name, Assembly* assembly, SearchPath flags) {
  Type* type = this_world().find_core_type(interop_services, "NativeLibrary");
  if (*static_cast<Object**>(type->find_field("s_nativeDllResolveMap")->static_address()) == nullptr) return nullptr;
  Method* method = type->find_method("LoadLibraryCallbackStub");
  const Root<> text(vm::new_string(name));
  Object* requester = assembly_object(assembly);
  return vm::call<void*>(method, text.get(), requester, flags.has_value(), flags.value_or(0));
}

void* ask_load_context(std::string_view name, vm::LoadContext& context) {
  if (&context == &this_world().default_context() || context.managed_handle == 0) return nullptr;
  Method* method = load_context_method("ResolveUnmanagedDll");
  return vm::call<void*>(method, vm::new_string(name), context.managed_handle.load());
}

void* raise_resolving_event(std::string_view name, Assembly* assembly) {
  const intptr_t context = assembly->context().binder().managed_handle;
  if (context == 0) return nullptr;
  Method* method = load_context_method("ResolveUnmanagedDllUsingEvent");
  const Root<> text(vm::new_string(name));
  Object* requester = assembly_object(assembly);
  return vm::call<void*>(method, text.get(), requester, context);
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

void* load_from_path(const char16_t* wide_path, Bool32 must_succeed) {
  const std::string path = to_utf8(wide_path);
  // To dlopen, that would be the program itself.
  if (path.empty() && must_succeed != 0) vm::fail_missing_library(path, "The path is empty.\n");
  if (path.empty()) return nullptr;
  const vm::NativeScope blocking;
  void* library = dlopen(path == "libc" ? vm::library_spellings(path)[0].c_str() : path.c_str(), RTLD_LAZY);
  if (library != nullptr || must_succeed == 0) return library;
  vm::fail_missing_library(path, fmt::format("{}\n", dlerror()));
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

void free_library(void* library) {
  const vm::NativeScope blocking;
  if (dlclose(library) != 0) vm::fail(FailureKind::InvalidOperation, dlerror());
}

void* find_symbol(void* library, const char16_t* wide_name, Bool32 must_succeed) {
  const std::string name = to_utf8(wide_name);
  const vm::NativeScope blocking;
  void* address = vm::find_export(library, name.c_str());
  if (address != nullptr || must_succeed == 0) return address;
  vm::fail(FailureKind::EntryPointNotFound,
           fmt::format("Unable to find an entry point named '{}' in shared library.", name));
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
      native<free_library>("NativeLibrary_FreeLib"),
      native<find_symbol>("NativeLibrary_GetSymbol"),
      native<load_by_name>("NativeLibrary_LoadByName"),
      native<load_from_path>("NativeLibrary_LoadFromPath"),
  };
  return natives;
}

}  // namespace hunch::runtime
