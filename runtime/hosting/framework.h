#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "runtime/hosting/app_config.h"

namespace hunch::runtime {

// The framework that holds CoreLib. Others, such as ASP.NET Core, build on it.
inline constexpr std::string_view base_framework_name = "Microsoft.NETCore.App";

// What CoreLib expects of its runtime is private and changes with each release, so Hunch runs on 10.0.x alone.
// Apps that were built for an older .NET run on that too.
inline constexpr Version oldest_supported_version{10, 0, 0, /*is_release=*/false};

bool is_supported(const Version& version);
std::string supported_versions();  // "10.0.x"

// Returns the folder of the newest supported version of `wanted` in the first installation that has one.
// The error says which version is needed, where we looked and what was there.
Result<std::string> find_framework(const FrameworkReference& wanted, std::span<const std::string> dotnet_roots);

// Checks a folder that the user chose as the base framework, and returns its full path. `origin` is how they chose.
Result<std::string> check_framework_directory(const std::string& directory, std::string_view origin);

}  // namespace hunch::runtime
