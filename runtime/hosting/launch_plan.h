#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "runtime/hosting/host_environment.h"
#include "runtime/hosting/settings.h"
#include "runtime/options/options.h"

namespace hunch::runtime {

inline constexpr const char* startup_hooks_property = "STARTUP_HOOKS";

// A saved profile and an image, relative to the runtimeconfig.json that names them.
inline constexpr const char* profile_property = "Hunch.Profile";
inline constexpr const char* image_property = "Hunch.Image";

// All that the host decides before a runtime starts.
struct LaunchPlan {
  std::string app_path;  // The full path. Empty for a host.
  std::string framework_directory;

  // From the weakest to the strongest: our defaults, the host's own, the frameworks', the app's and the options'.
  Properties properties;
  Settings settings;

  // What binds without being in the trusted list: the files in APP_PATHS, the satellites that the app's deps.json
  // lists, and what is in a bundle. CoreLib itself looks for other satellites beside the assembly that they belong to.
  std::vector<std::string> further_assembly_paths;
  std::vector<std::string> app_folders;  // APP_PATHS, made absolute. Files may be added to them later.

  std::vector<std::string> runtime_identifiers;  // Those that assets were chosen by, the best fit first.

  // What a copy of the app needs: every framework's folder, and the properties that are not the host's own.
  std::vector<std::string> framework_directories;
  Properties chosen_properties;

  std::string bundle_path;  // Empty unless the app is a single file.

  // What the program is told that it was started as.
  const std::string& program_path() const { return bundle_path.empty() ? app_path : bundle_path; }

  // The major version of the class library, or 0 if it cannot be read.
  unsigned release() const;

  // The assemblies that the default load context binds by name. No two have the same file name.
  std::vector<std::string> assembly_paths() const;
  std::vector<std::string> native_search_directories() const;
};

// Finds the app, its configuration, its frameworks and its libraries. Loads no assembly. The app may be a single file,
// which this mounts.
Result<LaunchPlan> plan_launch(const std::string& app_path, const Options& options, const HostEnvironment& environment);

// The same for a host, which has no app. The executable's folder is the base directory, but nothing is sought there.
Result<LaunchPlan> plan_embedding(const Options& options, const HostEnvironment& environment);

// The same for no program at all: for each release that is installed, its base framework and any ASP.NET Core.
Result<std::vector<LaunchPlan>> plan_each_release(const Options& options, const HostEnvironment& environment);

// For a host that has done the finding, as hostpolicy does. CoreLib is in its trusted list, or else in `own_directory`.
// If the process is a single-file app, this adds its assemblies, which the host leaves out of that list.
Result<LaunchPlan> plan_from_properties(Properties properties, const std::string& own_directory,
                                        const HostEnvironment& environment);

}  // namespace hunch::runtime
