#include "runtime/hosting/launch_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <unordered_set>

#include "base/os_processor.h"
#include "runtime/hosting/app_config.h"
#include "runtime/hosting/framework.h"

namespace hunch::runtime {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<std::string>;

constexpr const char* assemblies_property = "TRUSTED_PLATFORM_ASSEMBLIES";
constexpr const char* native_directories_property = "NATIVE_DLL_SEARCH_DIRECTORIES";

Result<std::string> locate_app(const std::string& path) {
  std::error_code error;
  const fs::path full_path = fs::canonical(path, error);
  if (error) return Error{error.message()};
  if (fs::is_directory(full_path, error)) return Error{"this is a folder, not an assembly"};
  if (!fs::is_regular_file(full_path, error)) return Error{"this is not a regular file"};
  if (full_path.extension() == ".cs")
    return Error{"this is C# source, not an assembly; ./dev run compiles and runs it"};
  return full_path.string();
}

Result<std::string> locate_base_framework(const AppConfig& config, const Options& options,
                                          const HostEnvironment& environment) {
  if (!options.clr_path.empty()) return check_framework_directory(options.clr_path, "--clr-path");
  if (!environment.core_root.empty()) return check_framework_directory(environment.core_root, "CORE_ROOT");
  const auto named = std::ranges::find(config.frameworks, base_framework_name, &FrameworkReference::name);
  const FrameworkReference any{std::string(base_framework_name), oldest_supported_version};
  return find_framework(named != config.frameworks.end() ? *named : any, environment.dotnet_roots);
}

// The base framework comes first.
Result<Paths> locate_frameworks(const AppConfig& config, const Options& options, const HostEnvironment& environment) {
  Result<std::string> base = locate_base_framework(config, options, environment);
  if (!base) return base.error();
  Paths directories{*base};
  for (const FrameworkReference& framework : config.frameworks) {
    if (framework.name == base_framework_name) continue;
    Result<std::string> directory = find_framework(framework, environment.dotnet_roots);
    if (!directory) return directory.error();
    directories.push_back(*directory);
  }
  return directories;
}

// Where two folders hold the same file name, the earlier one wins.
std::string list_assemblies(const Paths& directories) {
  std::string list;
  std::unordered_set<std::string> seen;
  for (const std::string& directory : directories) {
    std::error_code error;
    for (fs::directory_iterator entry(directory, error), end; entry != end; entry.increment(error)) {
      const std::string& path = entry->path().native();
      if (!path.ends_with(".dll") || !seen.insert(path.substr(path.rfind('/'))).second) continue;
      if (!list.empty()) list += ':';
      list += path;
    }
  }
  return list;
}

Properties default_switches() {
  return {
      // Tracing has no listener outside the process, and starting it would compile hundreds of methods.
      {event_source_property, "false"},
  };
}

Properties host_properties(const std::string& app_directory, const Paths& library_directories) {
  std::string native_directories;
  for (const std::string& directory : library_directories) native_directories += fs::path(directory) / ":";
  const std::string base_directory = fs::path(app_directory) / "";
  return {
      {assemblies_property, list_assemblies(library_directories)},
      {native_directories_property, native_directories},
      {"APP_CONTEXT_BASE_DIRECTORY", base_directory},
      {"PLATFORM_RESOURCE_ROOTS", base_directory + ":"},
      {"RUNTIME_IDENTIFIER", os::runtime_identifier},
  };
}

// As in .NET, an environment variable is hexadecimal, and a property is decimal unless it starts with 0x.
Result<size_t> parse_size(std::string_view name, std::string_view text, int base) {
  const bool has_prefix = text.starts_with("0x") || text.starts_with("0X");
  const char* end = text.data() + text.size();
  size_t size = 0;
  const auto parsed = std::from_chars(text.data() + (has_prefix ? 2 : 0), end, size, has_prefix ? 16 : base);
  if (parsed.ec == std::errc() && parsed.ptr == end) return size;
  return Error{fmt::format("{} must be a {}number of bytes, not '{}'", name, base == 16 ? "hexadecimal " : "", text)};
}

Result<size_t> size_setting(std::string_view variable_name, std::string_view variable_value,
                            std::string_view property_name, const Properties& properties) {
  if (!variable_value.empty()) return parse_size(variable_name, variable_value, 16);
  const auto property = properties.find(property_name);
  return property != properties.end() ? parse_size(property_name, property->second, 10) : size_t{0};
}

}  // namespace

Paths LaunchPlan::assembly_paths() const { return split_path_list(properties.at(assemblies_property)); }

Paths LaunchPlan::native_search_directories() const {
  return split_path_list(properties.at(native_directories_property));
}

Result<LaunchPlan> plan_launch(const std::string& app_path, const Options& options,
                               const HostEnvironment& environment) {
  const auto about_app = [&](const Error& error) { return Error{fmt::format("{}: {}", app_path, error.reason)}; };
  Result<std::string> full_path = locate_app(app_path);
  if (!full_path) return about_app(full_path.error());
  Result<AppConfig> config = read_app_config(*full_path);
  if (!config) return config.error();
  Result<Paths> frameworks = locate_frameworks(*config, options, environment);
  if (!frameworks) return about_app(frameworks.error());

  const std::string app_directory = fs::path(*full_path).parent_path();
  Paths directories = *frameworks;
  directories.push_back(app_directory);
  for (const std::string& directory : environment.core_libraries) directories.push_back(fs::absolute(directory));

  // Merging keeps the value that is already there.
  LaunchPlan plan{*full_path, frameworks->front(), options.properties};
  plan.properties.merge(config->properties);
  plan.properties.merge(host_properties(app_directory, directories));
  plan.properties.merge(default_switches());
  if (!environment.startup_hooks.empty()) {
    std::string& hooks = plan.properties[startup_hooks_property];
    hooks = hooks.empty() ? environment.startup_hooks : environment.startup_hooks + ":" + hooks;
  }

  Result<size_t> limit =
      size_setting("DOTNET_GCHeapHardLimit", environment.heap_limit, "System.GC.HeapHardLimit", plan.properties);
  if (!limit) return limit.error();
  Result<size_t> nursery =
      size_setting("DOTNET_GCgen0size", environment.nursery_size, "System.GC.Gen0Size", plan.properties);
  if (!nursery) return nursery.error();
  plan.heap_limit_in_bytes = *limit;
  plan.nursery_in_bytes = *nursery;
  return plan;
}

}  // namespace hunch::runtime
