#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace hunch::vm {

class Method;

// Where to look for a library, after the search directories.
struct LibrarySearch {
  std::string assembly_directory;  // Skipped if empty.
  bool asks_system = true;

  auto operator<=>(const LibrarySearch&) const = default;
};

// Finds shared libraries by the loose names that .NET allows: "z" may mean libz.so. Any thread may use it.
// It closes nothing by itself, because a library's threads and signal handlers can outlive a world.
class NativeLibraries {
 public:
  explicit NativeLibraries(std::vector<std::string> search_directories);

  // Returns a new reference to a dlopen handle. Each spelling of `name` is tried in each place.
  // Fails with DllNotFound, giving the reason for each attempt.
  void* open(std::string_view name, const LibrarySearch& search = {}) const;

  // Like `open`, but it searches once and keeps the reference.
  void* load(std::string_view name, const LibrarySearch& search = {});

 private:
  const std::vector<std::string> search_directories_;
  std::mutex mutex_;
  std::map<std::pair<std::string, LibrarySearch>, void*> loaded_;
};

// The file names that `name` may stand for, the likeliest first.
std::vector<std::string> library_spellings(std::string_view name);

// Like dlsym. But the process has its own allocator in place of the C library's, and memory must go back to where it
// came from, so libc's `malloc` and its kin stand for that allocator's.
void* find_export(void* library, const char* name);

// `reasons` holds a line for each attempt.
[[noreturn]] void fail_missing_library(std::string_view name, std::string_view reasons);

// The native function behind a P/Invoke that is not a QCall. Preserves errno. Fails with DllNotFound or
// EntryPointNotFound. Unless the method is CoreLib's, the thread is in managed mode and the program's resolvers run.
const void* resolve_pinvoke(Method* method);

}  // namespace hunch::vm
