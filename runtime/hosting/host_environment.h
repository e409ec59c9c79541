#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/options/options.h"

namespace hunch::runtime {

// What the process's surroundings say about where .NET is and how to run it.
struct HostEnvironment {
  std::string core_root;                    // CORE_ROOT: the class library's own folder.
  std::vector<std::string> core_libraries;  // CORE_LIBRARIES: folders with further assemblies.
  std::vector<std::string> dotnet_roots;    // Installations of .NET, the most specific first. They need not exist.
  std::string temporary_folder;             // TMPDIR.
  Properties settings;  // Each variable that starts with DOTNET_ or the older COMPlus_, by the rest of its name.

  // Empty if it is not set.
  std::string setting(std::string_view name) const;

  static HostEnvironment of_this_process();
};

// Whether it is set to 1.
bool is_variable_on(const char* name);

// Splits at colons, and drops empty entries.
std::vector<std::string> split_path_list(std::string_view list);

}  // namespace hunch::runtime
