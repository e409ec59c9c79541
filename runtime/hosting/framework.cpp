#include "runtime/hosting/framework.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>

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

// Microsoft's frameworks are released together, so each must be of the version that Hunch supports.
bool is_part_of_dotnet(const FrameworkReference& reference) { return reference.name.starts_with("Microsoft."); }

bool have_same_minor(const Version& a, const Version& b) { return a.major == b.major && a.minor == b.minor; }

bool may_roll_to(const FrameworkReference& wanted, const Version& version) {
  if (version < wanted.version) return false;
  if (wanted.roll_forward == RollForward::Disable) return version == wanted.version;
  if (wanted.roll_forward == RollForward::LatestPatch) return have_same_minor(version, wanted.version);
  return wanted.roll_forward >= RollForward::Major || version.major == wanted.version.major;
}

// The newest patch of the nearest minor version, or of the latest if the policy says so. Null if none will do.
const fs::path* choose_version(const FrameworkReference& wanted, const InstalledVersions& versions) {
  const bool takes_latest =
      wanted.roll_forward == RollForward::LatestMinor || wanted.roll_forward == RollForward::LatestMajor;
  const InstalledVersions::value_type* chosen = nullptr;
  for (const auto& installed : versions) {
    if (!may_roll_to(wanted, installed.first) || (is_part_of_dotnet(wanted) && !is_supported(installed.first)))
      continue;
    if (!chosen || (!takes_latest && !have_same_minor(installed.first, chosen->first))) chosen = &installed;
  }
  return chosen ? &chosen->second : nullptr;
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
  if (const std::string policy = environment.setting("ROLL_FORWARD"); !policy.empty()) {
    wanted.roll_forward = parse_roll_forward(policy, "DOTNET_ROLL_FORWARD");
  }
  if (is_part_of_dotnet(wanted)) check_can_reach_supported_version(wanted);

  std::string places;
  for (const std::string& root : environment.dotnet_roots) {
    const InstalledVersions versions = installed_versions(root, wanted.name);
    if (const fs::path* directory = choose_version(wanted, versions)) return fs::absolute(*directory);
    places += (places.empty() ? "" : ", ") + describe(root, versions);
  }
  throw Error{fmt::format("needs {} {}; looked in {}; install it, or set DOTNET_ROOT to where it is", wanted.name,
                          describe_need(wanted), places)};
}

// The highest version that is asked for, under the strictest policy of those that ask for that minor version.
FrameworkReference combine_references(std::string_view name, const std::vector<FrameworkReference>& references) {
  FrameworkReference combined{std::string(name), {0, 0, 0, /*is_release=*/false}, RollForward::LatestMajor};
  for (const FrameworkReference& reference : references) {
    if (reference.name == name) combined.version = std::max(combined.version, reference.version);
  }
  for (const FrameworkReference& reference : references) {
    if (reference.name != name || !have_same_minor(reference.version, combined.version)) continue;
    combined.roll_forward = std::min(combined.roll_forward, reference.roll_forward);
  }
  return combined;
}

}  // namespace

bool is_supported(const Version& version) { return have_same_minor(version, oldest_supported_version); }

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
    frameworks.push_back({name, directory, config.properties});
  }
  // Last, because each of the others may ask for a higher patch of it.
  if (base_directory.empty()) {
    frameworks[0].directory = find_framework(combine_references(base_framework_name, references), environment);
  }
  return frameworks;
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
