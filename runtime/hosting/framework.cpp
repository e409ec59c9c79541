#include "runtime/hosting/framework.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <ranges>
#include <set>

#include "base/result.h"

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

InstalledVersions version_folders(const fs::path& dotnet_root, std::string_view name) {
  InstalledVersions versions;
  std::error_code error;
  for (fs::directory_iterator entry(dotnet_root / "shared" / name, error), end; entry != end; entry.increment(error)) {
    const std::optional<Version> version = Version::parse(entry->path().filename().native());
    if (version) versions.emplace(*version, *entry);
  }
  return versions;
}

InstalledVersions installed_versions(const fs::path& dotnet_root, std::string_view name) {
  InstalledVersions versions = version_folders(dotnet_root, name);
  // Uninstalling a version can leave its folder behind.
  if (name == base_framework_name)
    std::erase_if(versions, [](const auto& each) { return !holds_corelib(each.second); });
  return versions;
}

std::string describe(const std::string& dotnet_root, const InstalledVersions& versions) {
  std::string found;
  for (const auto& [version, directory] : versions) {
    found += (found.empty() ? "" : ", ") + directory.filename().string();
  }
  return found.empty() ? dotnet_root : fmt::format("{} (has {})", dotnet_root, found);
}

// Microsoft's frameworks are released together, so each must be of the version that Hunch supports.
bool is_part_of_dotnet(const FrameworkReference& reference) { return reference.name.starts_with("Microsoft."); }

bool may_roll_to(const FrameworkReference& wanted, const Version& version) {
  if (version < wanted.version) return false;
  if (wanted.roll_forward == RollForward::Disable) return version == wanted.version;
  if (wanted.roll_forward == RollForward::LatestPatch)
    return version.has_minor_of(wanted.version) && (wanted.applies_patches || version.patch == wanted.version.patch);
  return wanted.roll_forward >= RollForward::Major || version.major == wanted.version.major;
}

// The newest patch of the nearest minor version, or the latest of all if the policy says so. Empty if none will do.
fs::path choose_version(const FrameworkReference& wanted, InstalledVersions versions, bool prefers_release) {
  std::erase_if(versions, [&](const auto& each) {
    return !may_roll_to(wanted, each.first) || (is_part_of_dotnet(wanted) && !is_supported(each.first));
  });
  const auto is_preview = [](const auto& each) { return !each.first.is_release(); };
  if (prefers_release && !std::ranges::all_of(versions, is_preview)) std::erase_if(versions, is_preview);
  if (versions.empty()) return {};
  if (wanted.roll_forward == RollForward::LatestMinor || wanted.roll_forward == RollForward::LatestMajor)
    return versions.begin()->second;
  const auto& nearest = *versions.rbegin();
  // One preview may break what ran on the one before.
  if (is_preview(nearest) || !wanted.applies_patches) return nearest.second;
  return std::ranges::find_if(versions, [&](const auto& each) { return each.first.has_minor_of(nearest.first); })
      ->second;
}

void check_can_reach_supported_version(const FrameworkReference& wanted) {
  if (is_supported(wanted.version) || may_roll_to(wanted, oldest_supported_version)) return;
  const std::string remedy =
      wanted.version > oldest_supported_version
          ? fmt::format("build it for net{}.{}", oldest_supported_version.major, oldest_supported_version.minor)
          : fmt::format("its roll-forward policy is {}, so set DOTNET_ROLL_FORWARD=Major",
                        name_of(wanted.roll_forward));
  throw Error{fmt::format("needs {} {}, but Hunch runs only on {}; {}", wanted.name, wanted.version.to_string(),
                          supported_versions(), remedy)};
}

std::string describe_need(const FrameworkReference& wanted) {
  const std::string version = wanted.version.to_string();
  if (wanted.roll_forward == RollForward::Disable) return version + " exactly";
  if (!is_part_of_dotnet(wanted)) return fmt::format("{} (roll-forward {})", version, name_of(wanted.roll_forward));
  const bool needs_patch = is_supported(wanted.version) && wanted.version.patch > 0;
  return supported_versions() + (needs_patch ? ", at least " + version : "");
}

// Looks no further than the first installation that has a version which will do.
std::string find_framework(FrameworkReference wanted, const HostEnvironment& environment) {
  if (const std::string policy = environment.setting("ROLL_FORWARD_ON_NO_CANDIDATE_FX"); !policy.empty()) {
    wanted.roll_forward = parse_no_candidate_policy(policy, "DOTNET_ROLL_FORWARD_ON_NO_CANDIDATE_FX");
  }
  if (const std::string policy = environment.setting("ROLL_FORWARD"); !policy.empty()) {
    wanted.roll_forward = parse_roll_forward(policy, "DOTNET_ROLL_FORWARD");
  }
  if (is_part_of_dotnet(wanted)) check_can_reach_supported_version(wanted);

  const bool prefers_release = wanted.version.is_release() && environment.setting("ROLL_FORWARD_TO_PRERELEASE") != "1";
  std::string places;
  for (const std::string& root : environment.dotnet_roots) {
    const InstalledVersions versions = installed_versions(root, wanted.name);
    if (const fs::path folder = choose_version(wanted, versions, prefers_release); !folder.empty())
      return fs::absolute(folder);
    places += (places.empty() ? "" : ", ") + describe(root, versions);
  }
  throw Error{fmt::format("needs {} {}; looked in {}; install it, or set DOTNET_ROOT to where it is", wanted.name,
                          describe_need(wanted), places)};
}

// The highest version that is asked for, under the strictest policy of those that ask for that minor version.
FrameworkReference combine_references(std::string_view name, const std::vector<FrameworkReference>& references) {
  FrameworkReference combined{std::string(name), {}, RollForward::LatestMajor};
  for (const FrameworkReference& reference : references) {
    if (reference.name == name) combined.version = std::max(combined.version, reference.version);
  }
  for (const FrameworkReference& reference : references) {
    if (reference.name != name || !reference.version.has_minor_of(combined.version)) continue;
    combined.roll_forward = std::min(combined.roll_forward, reference.roll_forward);
    combined.applies_patches &= reference.applies_patches;
  }
  return combined;
}

}  // namespace

bool is_supported(const Version& version) { return version.has_minor_of(oldest_supported_version); }

std::string supported_versions() {
  return fmt::format("{}.{}.x", oldest_supported_version.major, oldest_supported_version.minor);
}

std::vector<Framework> find_frameworks(std::vector<FrameworkReference> references, const std::string& base_directory,
                                       const HostEnvironment& environment) {
  std::vector<Framework> frameworks{{std::string(base_framework_name), base_directory}};
  for (size_t i = 0; i < references.size(); i++) {
    const std::string name = references[i].name;
    if (std::ranges::find(frameworks, name, &Framework::name) != frameworks.end()) continue;
    const std::string directory = find_framework(combine_references(name, references), environment);
    const AppConfig config = read_app_config(fmt::format("{}/{}.runtimeconfig.json", directory, name));
    references.insert(references.end(), config.frameworks.begin(), config.frameworks.end());
    frameworks.push_back({name, directory, config});
  }
  // Last, because each of the others may ask for a higher patch of it.
  if (base_directory.empty()) {
    frameworks[0].directory = find_framework(combine_references(base_framework_name, references), environment);
  }
  return frameworks;
}

std::vector<std::string> find_additional_dependencies(const std::vector<Framework>& frameworks,
                                                      const HostEnvironment& environment) {
  std::vector<std::string> files;
  std::error_code ignored;
  for (const std::string& path : split_path_list(environment.setting("ADDITIONAL_DEPS"))) {
    if (path.ends_with(".deps.json") && fs::exists(path, ignored)) files.push_back(path);
    for (const Framework& framework : std::views::reverse(frameworks)) {
      // The newest patch that is not newer than the framework.
      const std::optional<Version> version = Version::parse(fs::path(framework.directory).filename().native());
      const InstalledVersions folders = version_folders(path, framework.name);
      const auto best = version ? folders.lower_bound(*version) : folders.end();
      if (best == folders.end() || !best->first.has_minor_of(*version)) continue;
      const std::set<fs::path> in_order(fs::directory_iterator(best->second, ignored), {});
      std::ranges::copy_if(in_order, std::back_inserter(files),
                           [](const fs::path& file) { return file.native().ends_with(".deps.json"); });
    }
  }
  return files;
}

std::string check_framework_directory(const std::string& directory, std::string_view origin) {
  const auto refusal = [&](std::string_view why) {
    return Error{fmt::format("needs {} {}; looked in {} (from {}), which {}", base_framework_name, supported_versions(),
                             directory, origin, why)};
  };
  std::error_code error;
  const fs::path full_path = fs::canonical(directory, error);
  if (error) throw refusal(fmt::format("cannot be opened: {}", error.message()));
  if (!holds_corelib(full_path)) throw refusal(fmt::format("has no {}", corelib_file));
  const std::optional<Version> version = Version::parse(full_path.filename().native());
  if (version && !is_supported(*version)) throw refusal("is version " + version->to_string());
  return full_path.string();
}

}  // namespace hunch::runtime
