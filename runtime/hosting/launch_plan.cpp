#include "runtime/hosting/launch_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/os_processor.h"
#include "runtime/hosting/app_config.h"
#include "runtime/hosting/framework.h"
#include "runtime/hosting/search_paths.h"

namespace hunch::runtime {
namespace {

namespace fs = std::filesystem;

constexpr const char* assemblies_property = "TRUSTED_PLATFORM_ASSEMBLIES";
constexpr const char* native_directories_property = "NATIVE_DLL_SEARCH_DIRECTORIES";

fs::path locate_file(const std::string& path) {
  std::error_code error;
  fs::path full_path = fs::canonical(path, error);
  const auto refusal = [&](std::string_view why) { return Error{fmt::format("{}: {}", path, why)}; };
  if (error) throw refusal(error.message());
  if (fs::is_directory(full_path, error)) throw refusal("this is a folder, not a file");
  if (!fs::is_regular_file(full_path, error)) throw refusal("this is not a regular file");
  if (full_path.extension() == ".cs")
    throw refusal("this is C# source, not an assembly; ./dev run compiles and runs it");
  return full_path;
}

// A file that the user chose must exist, and the one beside the app need not.
std::string companion_file(fs::path app, const char* extension, const std::string& chosen) {
  return chosen.empty() ? app.replace_extension(extension) : locate_file(chosen);
}

// Empty if the app runs on the class library in its own folder. One that brings an older .NET gets the installed one.
std::vector<Framework> locate_frameworks(const AppConfig& config, const Options& options,
                                         const HostEnvironment& environment) {
  const auto is_usable = [](const FrameworkReference& reference) { return is_supported(reference.version); };
  std::string base_directory;
  if (!options.clr_path.empty()) {
    base_directory = check_framework_directory(options.clr_path, "--clr-path");
  } else if (!environment.core_root.empty()) {
    base_directory = check_framework_directory(environment.core_root, "CORE_ROOT");
  } else if (config.is_self_contained && std::ranges::any_of(config.frameworks, is_usable)) {
    return {};
  }
  return find_frameworks(config.frameworks, base_directory, environment);
}

SearchPaths collect_paths(const Component& app, const std::vector<Framework>& frameworks,
                          const HostEnvironment& environment) {
  SearchPaths paths;
  for (const Framework& framework : frameworks) paths.add_framework(framework);
  if (!app.dependencies_path.empty()) paths.add_component(app);
  for (const std::string& directory : environment.core_libraries) paths.add_folder(fs::absolute(directory));
  return paths;
}

Properties host_properties(const Component& app, const std::vector<Framework>& frameworks, const SearchPaths& paths) {
  std::string dependency_files = app.dependencies_path;
  for (auto framework = frameworks.rbegin(); framework != frameworks.rend(); ++framework) {
    dependency_files += (dependency_files.empty() ? "" : ";") + framework->dependencies_path();
  }
  std::string probing_directories;
  for (const std::string& directory : app.probing_paths) probing_directories += directory + ':';
  return {
      {assemblies_property, paths.assemblies()},
      {native_directories_property, paths.native_directories()},
      {"APP_CONTEXT_BASE_DIRECTORY", fs::path(app.directory) / ""},
      {"APP_CONTEXT_DEPS_FILES", dependency_files},
      {"FX_DEPS_FILE", frameworks.empty() ? "" : frameworks.front().dependencies_path()},
      {"PLATFORM_RESOURCE_ROOTS", paths.resource_roots()},
      {"PROBING_DIRECTORIES", probing_directories},
      {"RUNTIME_IDENTIFIER", os::runtime_identifier},
  };
}

LaunchPlan assemble_plan(Component app, AppConfig config, std::vector<Framework> frameworks, const Options& options,
                         const HostEnvironment& environment) {
  app.probing_paths.insert(app.probing_paths.end(), config.probing_paths.begin(), config.probing_paths.end());
  const SearchPaths paths = collect_paths(app, frameworks, environment);

  // Merging keeps the value that is already there.
  LaunchPlan plan{{}, frameworks.empty() ? app.directory : frameworks.front().directory, options.properties};
  plan.properties.merge(config.properties);
  for (Framework& framework : frameworks) {
    plan.properties.merge(framework.properties);
    plan.framework_directories.push_back(framework.directory);
  }
  if (frameworks.empty()) plan.framework_directories.push_back(app.directory);
  plan.chosen_properties = plan.properties;
  plan.properties.merge(host_properties(app, frameworks, paths));
  if (const std::string first_hooks = environment.setting("STARTUP_HOOKS"); !first_hooks.empty()) {
    std::string& hooks = plan.properties[startup_hooks_property];
    hooks = hooks.empty() ? first_hooks : first_hooks + ":" + hooks;
  }
  plan.settings = Settings::read(environment, plan.properties);
  plan.further_assembly_paths = paths.satellites();
  const auto file_named_by = [&](const char* property) -> std::string {
    const auto name = plan.properties.find(property);
    if (name == plan.properties.end() || name->second.empty()) return {};
    return (options.config_path.empty() ? fs::path(app.directory) : fs::path(options.config_path).parent_path()) /
           name->second;
  };
  plan.settings.profile_path = file_named_by(profile_property);
  plan.settings.image_path = file_named_by(image_property);
  return plan;
}

LaunchPlan make_plan(const std::string& app_path, const Options& options, const HostEnvironment& environment) {
  const fs::path full_path = locate_file(app_path);
  AppConfig config = read_app_config(companion_file(full_path, ".runtimeconfig.json", options.config_path));
  std::vector<Framework> frameworks;
  try {
    frameworks = locate_frameworks(config, options, environment);
  } catch (const Error& error) {
    throw Error{fmt::format("{}: {}", app_path, error.reason)};
  }
  Component app{full_path.parent_path(), companion_file(full_path, ".deps.json", options.dependencies_path),
                options.probing_paths, /*uses_runtime_pack=*/frameworks.empty()};
  LaunchPlan plan = assemble_plan(std::move(app), std::move(config), std::move(frameworks), options, environment);
  plan.app_path = full_path;
  return plan;
}

LaunchPlan make_embedding_plan(const Options& options, const HostEnvironment& environment) {
  AppConfig config = options.config_path.empty() ? AppConfig() : read_app_config(locate_file(options.config_path));
  config.is_self_contained = false;
  std::vector<Framework> frameworks = locate_frameworks(config, options, environment);
  std::error_code ignored;
  Component host{fs::read_symlink("/proc/self/exe", ignored).parent_path()};
  return assemble_plan(std::move(host), std::move(config), std::move(frameworks), options, environment);
}

}  // namespace

std::vector<std::string> LaunchPlan::assembly_paths() const {
  return split_path_list(properties.at(assemblies_property));
}

std::vector<std::string> LaunchPlan::native_search_directories() const {
  return split_path_list(properties.at(native_directories_property));
}

Result<LaunchPlan> plan_launch(const std::string& app_path, const Options& options,
                               const HostEnvironment& environment) {
  try {
    return make_plan(app_path, options, environment);
  } catch (const Error& error) {
    return error;
  }
}

Result<LaunchPlan> plan_embedding(const Options& options, const HostEnvironment& environment) {
  try {
    return make_embedding_plan(options, environment);
  } catch (const Error& error) {
    return error;
  }
}

Result<LaunchPlan> plan_from_properties(Properties properties, const std::string& own_directory,
                                        const HostEnvironment& environment) {
  constexpr const char* core_library = "System.Private.CoreLib.dll";
  LaunchPlan plan{{}, own_directory, std::move(properties)};
  plan.properties.try_emplace(assemblies_property);
  plan.properties.try_emplace(native_directories_property);
  for (const std::string& path : plan.assembly_paths()) {
    if (path.ends_with(core_library)) plan.framework_directory = fs::path(path).parent_path();
  }
  plan.further_assembly_paths.push_back(fs::path(plan.framework_directory) / core_library);
  if (const auto folders = plan.properties.find("APP_PATHS"); folders != plan.properties.end()) {
    for (const std::string& folder : split_path_list(folders->second)) {
      std::error_code ignored;
      for (const fs::path& file : fs::directory_iterator(folder, ignored)) {
        if (file.extension() == ".dll") plan.further_assembly_paths.push_back(file);
      }
    }
  }
  try {
    plan.settings = Settings::read(environment, plan.properties);
  } catch (const Error& error) {
    return error;
  }
  return plan;
}

}  // namespace hunch::runtime
