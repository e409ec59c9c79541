#include "vm/interop/native_library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "base/text.h"
#include "runtime/corelib/core_natives.h"
#include "runtime/corelib/qcall.h"
#include "vm/failure.h"
#include "vm/loader/assembly.h"

namespace hunch::runtime {
namespace {

void* load_from_path(const char16_t* wide_path, Bool32 must_succeed) {
  const std::string path = to_utf8(wide_path);
  const vm::NativeScope blocking;
  void* library = dlopen(path.c_str(), RTLD_LAZY);
  if (library != nullptr || must_succeed == 0) return library;
  vm::fail(vm::FailureKind::DllNotFound,
           fmt::format("Unable to load shared library '{}' or one of its dependencies.\n{}\n", path, dlerror()));
}

void* load_by_name(const char16_t* wide_name, QCallAssembly caller, Bool32 has_search_path, uint32_t search_path,
                   Bool32 must_succeed) {
  constexpr uint32_t assembly_directory = 2;  // In DllImportSearchPath.
  const std::string& path = caller.assembly->path();
  const bool looks_beside_caller = has_search_path == 0 || (search_path & assembly_directory) != 0;
  const std::string directory = looks_beside_caller ? path.substr(0, path.rfind('/')) : std::string();
  const std::string name = to_utf8(wide_name);
  try {
    const vm::NativeScope blocking;
    return this_world().native_libraries->load(name, directory);
  } catch (const vm::Failure&) {
    if (must_succeed != 0) throw;
    return nullptr;
  }
}

// Libraries stay loaded: see NativeLibraries.
void free_library(void* /*library*/) {}

void* find_symbol(void* library, const char16_t* wide_name, Bool32 must_succeed) {
  const std::string name = to_utf8(wide_name);
  const vm::NativeScope blocking;
  void* address = dlsym(library, name.c_str());
  if (address != nullptr || must_succeed == 0) return address;
  vm::fail(vm::FailureKind::EntryPointNotFound,
           fmt::format("Unable to find an entry point named '{}' in shared library.", name));
}

}  // namespace

NativeList native_library_natives() {
  static const Native natives[] = {
      leaf<free_library>("NativeLibrary_FreeLib"),
      native<find_symbol>("NativeLibrary_GetSymbol"),
      native<load_by_name>("NativeLibrary_LoadByName"),
      native<load_from_path>("NativeLibrary_LoadFromPath"),
  };
  return natives;
}

}  // namespace hunch::runtime
