#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hunch::runtime {

// What the process's surroundings say about where .NET is and how to run it.
struct HostEnvironment {
  std::string core_root;                    // CORE_ROOT: the class library's own folder.
  std::vector<std::string> core_libraries;  // CORE_LIBRARIES: folders with further assemblies.
  std::vector<std::string> dotnet_roots;    // Installations of .NET, the most specific first. They need not exist.
  std::string startup_hooks;                // DOTNET_STARTUP_HOOKS
  std::string heap_limit;                   // DOTNET_GCHeapHardLimit
  std::string nursery_size;                 // DOTNET_GCgen0size

  static HostEnvironment of_this_process();
};

// Splits at colons, and drops empty entries.
std::vector<std::string> split_path_list(std::string_view list);

}  // namespace hunch::runtime
