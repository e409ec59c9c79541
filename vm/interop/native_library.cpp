#include "vm/interop/native_library.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <gnu/lib-names.h>

#include <algorithm>
#include <cerrno>

#include "base/open_library.h"
#include "vm/failure.h"
#include "vm/interop/interop_services.h"
#include "vm/interop/lazy_icu.h"
#include "vm/loader/module.h"
#include "vm/loader/world.h"
#include "vm/services/system_shim.h"
#include "vm/types/method.h"

namespace hunch::vm {
namespace {

// Managed code reads one call's errno with a second P/Invoke, which may be bound in between.
class ErrnoKeeper {
 public:
  ~ErrnoKeeper() { errno = saved_; }

 private:
  int saved_ = errno;
};

std::string join(std::string_view directory, std::string_view file) {
  return fmt::format("{}{}{}", directory, directory.ends_with('/') ? "" : "/", file);
}

std::string directory_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

}  // namespace

std::vector<std::string> library_spellings(std::string_view name) {
  if (name.empty()) return {};           // To dlopen, that would be the program itself.
  if (name == "libc") return {LIBC_SO};  // libc.so is a linker script.

  const bool has_suffix = name.ends_with(".so") || name.find(".so.") != std::string_view::npos;
  const bool is_path = name.find('/') != std::string_view::npos;
  std::vector<std::string> spellings;
  for (const bool add_suffix : {!has_suffix, has_suffix}) {
    const std::string file = fmt::format("{}{}", name, add_suffix ? ".so" : "");
    spellings.push_back(file);
    if (!is_path) spellings.push_back(file == "c" ? LIBC_SO : "lib" + file);
  }
  return spellings;
}

NativeLibraries::NativeLibraries(std::vector<std::string> search_directories)
    : search_directories_(std::move(search_directories)) {}

void* NativeLibraries::open(std::string_view name, const LibrarySearch& search) const {
  std::string reasons;
  for (const std::string& spelling : library_spellings(name)) {
    std::vector<std::string> paths;
    const bool is_absolute = spelling.starts_with('/');
    if (!is_absolute) {
      for (const std::string& directory : search_directories_) paths.push_back(join(directory, spelling));
      if (!search.assembly_directory.empty()) paths.push_back(join(search.assembly_directory, spelling));
    }
    if (is_absolute || search.asks_system) paths.push_back(spelling);
    for (const std::string& path : paths) {
      Result<void*> library = open_library(path);
      if (library) return *library;
      const std::string reason = library.error().reason + '\n';
      if (reasons.find(reason) == std::string::npos) reasons += reason;
    }
  }
  fail_missing_library(name, reasons);
}

void* NativeLibraries::load(std::string_view name, const LibrarySearch& search) {
  std::pair<std::string, LibrarySearch> key(name, search);
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = loaded_.find(key); known != loaded_.end()) return known->second;
  }
  // Not under the lock, because a library's constructors may do anything. Threads that race get the same handle.
  void* handle = open(name, search);
  const std::lock_guard lock(mutex_);
  return loaded_.emplace(std::move(key), handle).first->second;
}

void* find_export(void* library, const char* name) {
  constexpr std::string_view allocator_functions[] = {
      "aligned_alloc", "calloc",  "free",         "malloc", "malloc_usable_size", "memalign", "posix_memalign",
      "pvalloc",       "realloc", "reallocarray", "valloc"};
  void* address = dlsym(library, name);
  if (std::ranges::count(allocator_functions, name) == 0) return address;
  static void* const libc = dlopen(LIBC_SO, RTLD_LAZY);
  return address == dlsym(libc, name) ? dlsym(RTLD_DEFAULT, name) : address;
}

void fail_missing_library(std::string_view name, std::string_view reasons) {
  fail(FailureKind::DllNotFound,
       fmt::format("Unable to load shared library '{}' or one of its dependencies. In order to help diagnose loading "
                   "problems, consider using a tool like strace. If you're using glibc, consider setting the LD_DEBUG "
                   "environment variable: \n{}",
                   name, reasons));
}

const void* resolve_pinvoke(Method* method) {
  const ErrnoKeeper keep_errno;
  const NativeImport target = method->native_import();
  InteropServices& interop = *method->world().interop;
  Module* module = method->module();
  void* library = nullptr;
  if (module->is_core_library()) {
    const std::string directory(directory_of(module->file().path()));
    if (const void* stand_in = prepare_icu_for(method, directory)) return stand_in;
    library = interop.libraries.load(target.library, {directory});
  } else {
    library = interop.load_library_of(method);
  }
  if (const void* address = find_export(library, target.entry_point.data()))
    return method->world().containment != nullptr ? SystemShim::wrap(target.entry_point, address) : address;
  fail(FailureKind::EntryPointNotFound, fmt::format("Unable to find an entry point named '{}' in shared library '{}'.",
                                                    target.entry_point, target.library));
}

}  // namespace hunch::vm
