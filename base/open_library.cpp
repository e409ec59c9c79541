#include "base/open_library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <map>
#include <set>

#include "base/bundle.h"
#include "base/elf_file.h"

namespace hunch {
namespace {

// The descriptor stays open, since the dynamic linker would take another library with its number for this one.
std::string path_in_memory(const BundledFile& file) {
  static constinit std::mutex mutex;
  static auto& descriptors = *new std::map<const BundledFile*, int>;
  const std::lock_guard lock(mutex);
  int& descriptor = descriptors.try_emplace(&file, -1).first->second;
  if (descriptor < 0) descriptor = file.copy_to_memory_file();
  if (descriptor < 0) throw Error{fmt::format("cannot be copied to memory: {}", std::strerror(errno))};
  // A debugger opens this path too, and to it "self" is another process.
  std::error_code error;
  const std::string process = std::filesystem::read_symlink("/proc/self", error);
  return fmt::format("/proc/{}/fd/{}", error ? "self" : process, descriptor);
}

void* open_bundled(const BundledFile& file, std::set<const BundledFile*>& reached) {
  for (const std::string_view name : libraries_needed_by(file.contents())) {
    const BundledFile* needed = file.bundle().find(name);
    if (needed != nullptr && reached.insert(needed).second) open_bundled(*needed, reached);
  }
  if (void* library = dlopen(path_in_memory(file).c_str(), RTLD_LAZY)) return library;
  throw Error{dlerror()};
}

}  // namespace

Result<void*> open_library(const std::string& path) {
  const BundledFile* file = find_bundled(path);
  if (file == nullptr) {
    if (void* library = dlopen(path.c_str(), RTLD_LAZY)) return library;
    return Error{dlerror()};
  }
  try {
    std::set reached{file};
    return open_bundled(*file, reached);
  } catch (const Error& error) {
    return Error{fmt::format("{}: {}", path, error.reason)};
  }
}

}  // namespace hunch
