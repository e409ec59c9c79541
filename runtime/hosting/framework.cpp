#include "runtime/hosting/framework.h"

#include <fmt/core.h>

#include <filesystem>
#include <map>

namespace hunch::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view corelib_file = "System.Private.CoreLib.dll";

bool holds_corelib(const fs::path& directory) {
  std::error_code ignored;
  return fs::is_regular_file(directory / corelib_file, ignored);
}

// Newest first.
using InstalledVersions = std::map<Version, fs::path, std::greater<>>;

InstalledVersions installed_versions(const fs::path& dotnet_root, std::string_view name) {
  InstalledVersions versions;
  std::error_code error;
  for (fs::directory_iterator entry(dotnet_root / "shared" / name, error), end; entry != end; entry.increment(error)) {
    const std::optional<Version> version = Version::parse(entry->path().filename().native());
    // Uninstalling a version can leave its folder behind.
    if (version && (name != base_framework_name || holds_corelib(*entry))) versions.emplace(*version, *entry);
  }
  return versions;
}

std::string describe(const std::string& dotnet_root, const InstalledVersions& versions) {
  std::string found;
  for (const auto& [version, directory] : versions) {
    found += (found.empty() ? "" : ", ") + directory.filename().string();
  }
  return found.empty() ? dotnet_root : fmt::format("{} (has {})", dotnet_root, found);
}

}  // namespace

bool is_supported(const Version& version) {
  return version.major == oldest_supported_version.major && version.minor == oldest_supported_version.minor;
}

std::string supported_versions() {
  return fmt::format("{}.{}.x", oldest_supported_version.major, oldest_supported_version.minor);
}

Result<std::string> find_framework(const FrameworkReference& wanted, std::span<const std::string> dotnet_roots) {
  if (wanted.version > oldest_supported_version && !is_supported(wanted.version)) {
    return Error{fmt::format("needs {} {}, but Hunch runs only on {}; build it for net{}.{}", wanted.name,
                             wanted.version.to_string(), supported_versions(), oldest_supported_version.major,
                             oldest_supported_version.minor)};
  }

  std::string places;
  for (const std::string& root : dotnet_roots) {
    const InstalledVersions versions = installed_versions(root, wanted.name);
    for (const auto& [version, directory] : versions) {
      if (is_supported(version) && version >= wanted.version) return fs::absolute(directory).string();
    }
    places += (places.empty() ? "" : ", ") + describe(root, versions);
  }
  const bool needs_patch = is_supported(wanted.version) && wanted.version.patch > 0;
  return Error{fmt::format("needs {} {}{}; looked in {}; install it, or set DOTNET_ROOT to where it is", wanted.name,
                           supported_versions(), needs_patch ? ", at least " + wanted.version.to_string() : "",
                           places)};
}

Result<std::string> check_framework_directory(const std::string& directory, std::string_view origin) {
  const auto refuse = [&](std::string_view why) {
    return Error{fmt::format("needs {} {}; looked in {} (from {}), which {}", base_framework_name, supported_versions(),
                             directory, origin, why)};
  };
  std::error_code error;
  const fs::path full_path = fs::canonical(directory, error);
  if (error) return refuse(fmt::format("cannot be opened: {}", error.message()));
  if (!holds_corelib(full_path)) return refuse(fmt::format("has no {}", corelib_file));
  const std::optional<Version> version = Version::parse(full_path.filename().native());
  if (version && !is_supported(*version)) return refuse("is version " + version->to_string());
  return full_path.string();
}

}  // namespace hunch::runtime
