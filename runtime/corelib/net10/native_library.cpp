#include "vm/interop/native_library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "base/text.h"
#include "runtime/corelib/net10/natives.h"
#include "runtime/reflection/handles.h"

namespace hunch::runtime::net10 {
namespace {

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

NativeList native_library_natives() {
  static const Native natives[] = {
      native<free_library>("NativeLibrary_FreeLib"),
      native<find_symbol>("NativeLibrary_GetSymbol"),
      native<load_from_path>("NativeLibrary_LoadFromPath"),
  };
  return natives;
}

}  // namespace hunch::runtime::net10
