#pragma once

#include <optional>
#include <span>
#include <string>

#include "runtime/hosting/version.h"

// What CoreLib expects of its runtime is private and changes with each yearly release of .NET. So Hunch runs only on
// the releases that have a contract table, and apps that were built for an older one run on those too.
namespace hunch::runtime {

// Their major versions, oldest first.
inline constexpr unsigned supported_releases[] = {10, 11};

inline constexpr const char* core_library_file = "System.Private.CoreLib.dll";

bool is_supported(const Version& version);
std::string describe_releases(std::span<const unsigned> releases);  // "10.0.x or 11.0.x"
inline std::string supported_versions() { return describe_releases(supported_releases); }

// The release of the class library in a folder, by the folder's name or else by its CoreLib.
std::optional<unsigned> release_in_folder(const std::string& directory);

// The release that an assembly was compiled against, if it can be read and says.
std::optional<unsigned> release_targeted_by(const std::string& assembly_path);

}  // namespace hunch::runtime
