#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/hosting/app_config.h"
#include "runtime/hosting/host_environment.h"
#include "runtime/hosting/releases.h"

namespace hunch::runtime {

// The framework that holds CoreLib. Others, such as ASP.NET Core, build on it.
inline constexpr std::string_view base_framework_name = "Microsoft.NETCore.App";

// An installed framework.
struct Framework {
  std::string name;
  std::string directory;
  AppConfig config;  // Its own.

  std::string dependencies_path() const { return directory + "/" + name + ".deps.json"; }
};

// Finds the frameworks that `references` name, and those that they build on. The base framework comes first, and is in
// `base_directory` unless that is empty. Microsoft's others are then of that release. An error says which version is
// needed, where we looked and what was there.
std::vector<Framework> find_frameworks(std::vector<FrameworkReference> references, const std::string& base_directory,
                                       const HostEnvironment& environment);

// The deps.json files that DOTNET_ADDITIONAL_DEPS names, itself or through a folder with those of each framework.
std::vector<std::string> find_additional_dependencies(const std::vector<Framework>& frameworks,
                                                      const HostEnvironment& environment);

// Checks a folder that the user chose as the base framework, and returns its full path. `origin` is how they chose.
std::string check_framework_directory(const std::string& directory, std::string_view origin);

}  // namespace hunch::runtime
