#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/hosting/version.h"
#include "runtime/options/options.h"

// Here and in the rest of hosting/, what does not return a Result throws an Error.
namespace hunch::runtime {

// How far the framework that runs an app may be from the version that the app names.
enum class RollForward : uint8_t { Disable, LatestPatch, Minor, LatestMinor, Major, LatestMajor };

// `origin` names the setting, for the error.
RollForward parse_roll_forward(const std::string& text, std::string_view origin);
// Of the older setting, which is 0, 1 or 2.
RollForward parse_no_candidate_policy(const std::string& text, std::string_view origin);
std::string_view name_of(RollForward policy);

// A shared framework that an app was built against.
struct FrameworkReference {
  std::string name;
  Version version;
  // dotnet's default is Minor, but it can be installed in every version, and Hunch cannot.
  RollForward roll_forward = RollForward::Major;
  bool applies_patches = true;
  bool has_default_policy = true;
};

// What the runtimeconfig.json of an app or of a framework says.
struct AppConfig {
  std::vector<FrameworkReference> frameworks;
  bool is_self_contained = false;  // The app's own folder holds a copy of the frameworks.
  std::string target_framework;    // Such as "net10.0".
  std::vector<std::string> probing_paths;
  Properties properties;
};

AppConfig parse_app_config(std::string_view json);

// Reads NAME.runtimeconfig.json, and the NAME.runtimeconfig.dev.json beside it. Neither need exist.
AppConfig read_app_config(const std::string& path);

}  // namespace hunch::runtime
