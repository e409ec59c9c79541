#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace hunch::vm {

class Method;

// Finds shared libraries by the loose names that .NET allows: "z" may mean libz.so. Any thread may use it.
// Libraries are never closed, because their threads and signal handlers can outlive a world.
class NativeLibraries {
 public:
  explicit NativeLibraries(std::vector<std::string> search_directories);

  // Returns a dlopen handle. Each spelling of `name` is tried in the search directories, then in
  // `assembly_directory` unless that is empty, then wherever the system looks.
  // Fails with DllNotFound, giving the reason for each attempt.
  void* load(std::string_view name, std::string_view assembly_directory = {});

  // Fails as `load` does, or with EntryPointNotFound.
  const void* find_symbol(std::string_view library, std::string_view symbol, std::string_view assembly_directory = {});

 private:
  void* probe(std::string_view name, std::string_view assembly_directory) const;

  const std::vector<std::string> search_directories_;
  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, void*> loaded_;  // By name and assembly directory.
};

// The file names that `name` may stand for, the likeliest first.
std::vector<std::string> library_spellings(std::string_view name);

// The native function behind a P/Invoke that is not a QCall. Any thread, in either mode. Preserves errno.
// Fails with DllNotFound or EntryPointNotFound.
const void* resolve_pinvoke(Method* method);

}  // namespace hunch::vm
