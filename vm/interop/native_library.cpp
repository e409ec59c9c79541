#include "vm/interop/native_library.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <gnu/lib-names.h>

#include <cerrno>

#include "vm/failure.h"
#include "vm/loader/module.h"
#include "vm/types/method.h"
#include "vm/world.h"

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

std::string_view directory_of(std::string_view path) { return path.substr(0, path.rfind('/') + 1); }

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

void* NativeLibraries::probe(std::string_view name, std::string_view assembly_directory) const {
  std::string reasons;
  for (const std::string& spelling : library_spellings(name)) {
    std::vector<std::string> paths;
    if (!spelling.starts_with('/')) {
      for (const std::string& directory : search_directories_) paths.push_back(join(directory, spelling));
      if (!assembly_directory.empty()) paths.push_back(join(assembly_directory, spelling));
    }
    paths.push_back(spelling);
    for (const std::string& path : paths) {
      if (void* handle = dlopen(path.c_str(), RTLD_LAZY)) return handle;
      const std::string reason = fmt::format("\n{}", dlerror());
      if (reasons.find(reason) == std::string::npos) reasons += reason;
    }
  }
  fail(FailureKind::DllNotFound,
       fmt::format("Unable to load shared library '{}' or one of its dependencies.{}", name, reasons));
}

void* NativeLibraries::load(std::string_view name, std::string_view assembly_directory) {
  std::pair<std::string, std::string> key(name, assembly_directory);
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = loaded_.find(key); known != loaded_.end()) return known->second;
  }
  // Not under the lock, because a library's constructors may do anything. Threads that race get the same handle.
  void* handle = probe(name, assembly_directory);
  const std::lock_guard lock(mutex_);
  return loaded_.emplace(std::move(key), handle).first->second;
}

const void* NativeLibraries::find_symbol(std::string_view library, std::string_view symbol,
                                         std::string_view assembly_directory) {
  const ErrnoKeeper keep_errno;
  if (const void* address = dlsym(load(library, assembly_directory), std::string(symbol).c_str())) return address;
  fail(FailureKind::EntryPointNotFound,
       fmt::format("Unable to find an entry point named '{}' in shared library '{}'.", symbol, library));
}

const void* resolve_pinvoke(Method* method) {
  const NativeImport target = method->native_import();
  return method->world().native_libraries->find_symbol(target.library, target.entry_point,
                                                       directory_of(method->module()->file().path()));
}

}  // namespace hunch::vm
