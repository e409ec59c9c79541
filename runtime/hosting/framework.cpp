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

bool holds_corelib(const fs::path& directory) {
  std::error_code ignored;
  return fs::is_regular_file(directory / core_library_file, ignored);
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

// Microsoft's frameworks are released together, so each must be of a release that Hunch supports.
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
  std::erase_if(versions, [&](const auto& each) { return !may_roll_to(wanted, each.first); });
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

// The releases that the policy allows, of those that Hunch supports. `only` narrows them to one.
std::vector<unsigned> releases_for(const FrameworkReference& wanted, std::optional<unsigned> only) {
  std::vector<unsigned> releases;
  for (const unsigned release : supported_releases) {
    const bool is_own = wanted.version.has_minor_of({release, 0});
    if (only.value_or(release) == release && (is_own || may_roll_to(wanted, {release, 0}))) releases.push_back(release);
  }
  if (!releases.empty()) return releases;

  const unsigned newest = only.value_or(std::ranges::max(supported_releases));
  const std::string obstacle = only ? fmt::format("the class library that was chosen is {}.0", *only)
                                    : "Hunch runs only on " + supported_versions();
  const std::string remedy = wanted.version > Version{newest, 0}
                                 ? fmt::format("build it for net{}.0", newest)
                                 : fmt::format("its roll-forward policy is {}, so set DOTNET_ROLL_FORWARD=Major",
                                               name_of(wanted.roll_forward));
  throw Error{fmt::format("needs {} {}, but {}; {}", wanted.name, wanted.version.to_string(), obstacle, remedy)};
}

std::string describe_need(const FrameworkReference& wanted, const std::vector<unsigned>& releases) {
  const std::string version = wanted.version.to_string();
  if (wanted.roll_forward == RollForward::Disable) return version + " exactly";
  if (!is_part_of_dotnet(wanted)) return fmt::format("{} (roll-forward {})", version, name_of(wanted.roll_forward));
  const bool needs_patch = is_supported(wanted.version) && wanted.version.patch > 0;
  return describe_releases(releases) + (needs_patch ? ", at least " + version : "");
}

void apply_policy_variables(FrameworkReference& wanted, const HostEnvironment& environment) {
  const std::string older = environment.setting("ROLL_FORWARD_ON_NO_CANDIDATE_FX");
  const std::string newer = environment.setting("ROLL_FORWARD");
  if (!older.empty()) wanted.roll_forward = parse_no_candidate_policy(older, "DOTNET_ROLL_FORWARD_ON_NO_CANDIDATE_FX");
  if (!newer.empty()) wanted.roll_forward = parse_roll_forward(newer, "DOTNET_ROLL_FORWARD");
  wanted.has_default_policy &= older.empty() && newer.empty();
}

// Looks no further than the first installation that has a version which will do.
std::string find_framework(FrameworkReference wanted, std::optional<unsigned> only_release,
                           const HostEnvironment& environment) {
  apply_policy_variables(wanted, environment);
  const std::vector<unsigned> releases =
      is_part_of_dotnet(wanted) ? releases_for(wanted, only_release) : std::vector<unsigned>();
  const bool prefers_release = wanted.version.is_release() && environment.setting("ROLL_FORWARD_TO_PRERELEASE") != "1";

  // By default, what dotnet would choose in any installation comes before a later major version in an earlier one.
  fs::path fallback;
  std::string places;
  for (const std::string& root : environment.dotnet_roots) {
    InstalledVersions versions = installed_versions(root, wanted.name);
    places += (places.empty() ? "" : ", ") + describe(root, versions);
    std::erase_if(versions, [&](const auto& each) {
      return is_part_of_dotnet(wanted) &&
             (each.first.minor != 0 || std::ranges::count(releases, each.first.major) == 0);
    });
    const fs::path folder = choose_version(wanted, versions, prefers_release);
    if (folder.empty()) continue;
    if (!wanted.has_default_policy || !is_supported(wanted.version)) return fs::absolute(folder);
    FrameworkReference as_dotnet = wanted;
    as_dotnet.roll_forward = RollForward::Minor;
    if (const fs::path own = choose_version(as_dotnet, versions, prefers_release); !own.empty())
      return fs::absolute(own);
    if (fallback.empty()) fallback = folder;
  }
  if (!fallback.empty()) return fs::absolute(fallback);
  throw Error{fmt::format("needs {} {}; looked in {}; install it, or set DOTNET_ROOT to where it is", wanted.name,
                          describe_need(wanted, releases), places)};
}

// The highest version that is asked for, under the strictest policy of those that ask for that minor version.
FrameworkReference combine_references(std::string_view name, const std::vector<FrameworkReference>& references) {
  FrameworkReference combined{std::string(name)};
  if (std::ranges::count(references, name, &FrameworkReference::name) == 0) return combined;
  combined.roll_forward = RollForward::LatestMajor;
  for (const FrameworkReference& reference : references) {
    if (reference.name == name) combined.version = std::max(combined.version, reference.version);
  }
  for (const FrameworkReference& reference : references) {
    if (reference.name != name || !reference.version.has_minor_of(combined.version)) continue;
    combined.roll_forward = std::min(combined.roll_forward, reference.roll_forward);
    combined.applies_patches &= reference.applies_patches;
    combined.has_default_policy &= reference.has_default_policy;
  }
  return combined;
}

}  // namespace

std::vector<Framework> find_frameworks(std::vector<FrameworkReference> references, const std::string& base_directory,
                                       const HostEnvironment& environment) {
  std::vector<Framework> frameworks{{std::string(base_framework_name), base_directory}};
  for (size_t i = 0; i < references.size(); i++) {
    const std::string name = references[i].name;
    if (std::ranges::find(frameworks, name, &Framework::name) != frameworks.end()) continue;
    const std::optional<unsigned> release = base_directory.empty() ? std::nullopt : release_in_folder(base_directory);
    const std::string directory = find_framework(combine_references(name, references), release, environment);
    const AppConfig config = read_app_config(fmt::format("{}/{}.runtimeconfig.json", directory, name));
    references.insert(references.end(), config.frameworks.begin(), config.frameworks.end());
    frameworks.push_back({name, directory, config});
  }
  // Last, because each of the others may ask for a higher patch of it.
  if (base_directory.empty()) {
    frameworks[0].directory = find_framework(combine_references(base_framework_name, references), {}, environment);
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
  if (!holds_corelib(full_path)) throw refusal(fmt::format("has no {}", core_library_file));
  const std::optional<Version> version = Version::parse(full_path.filename().native());
  if (version && !is_supported(*version)) throw refusal("is version " + version->to_string());
  return full_path.string();
}

}  // namespace hunch::runtime
