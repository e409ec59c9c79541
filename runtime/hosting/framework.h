#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/hosting/app_config.h"
#include "runtime/hosting/host_environment.h"

namespace hunch::runtime {

// The framework that holds CoreLib. Others, such as ASP.NET Core, build on it.
inline constexpr std::string_view base_framework_name = "Microsoft.NETCore.App";

// What CoreLib expects of its runtime is private and changes with each release, so Hunch runs on 10.0.x alone.
// Apps that were built for an older .NET run on that too.
inline const Version oldest_supported_version{10, 0, 0, "0"};

bool is_supported(const Version& version);
std::string supported_versions();  // "10.0.x"

// An installed framework.
struct Framework {
  std::string name;
  std::string directory;
  AppConfig config;  // Its own.

  std::string dependencies_path() const { return directory + "/" + name + ".deps.json"; }
};

// Finds the frameworks that `references` name, and those that they build on. The base framework comes first, and is in
// `base_directory` unless that is empty. An error says which version is needed, where we looked and what was there.
std::vector<Framework> find_frameworks(std::vector<FrameworkReference> references, const std::string& base_directory,
                                       const HostEnvironment& environment);

// The deps.json files that DOTNET_ADDITIONAL_DEPS names, itself or through a folder with those of each framework.
std::vector<std::string> find_additional_dependencies(const std::vector<Framework>& frameworks,
                                                      const HostEnvironment& environment);

// Checks a folder that the user chose as the base framework, and returns its full path. `origin` is how they chose.
std::string check_framework_directory(const std::string& directory, std::string_view origin);

}  // namespace hunch::runtime
