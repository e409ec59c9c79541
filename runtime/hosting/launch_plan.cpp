#include "runtime/hosting/launch_plan.h"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <filesystem>

#include "runtime/hosting/app_config.h"
#include "runtime/hosting/bundled_app.h"
#include "runtime/hosting/framework.h"
#include "runtime/hosting/host_contract.h"
#include "runtime/hosting/platform.h"
#include "runtime/hosting/search_paths.h"

namespace hunch::runtime {
namespace {

namespace fs = std::filesystem;

constexpr const char* assemblies_property = "TRUSTED_PLATFORM_ASSEMBLIES";
constexpr const char* native_directories_property = "NATIVE_DLL_SEARCH_DIRECTORIES";
constexpr const char* app_paths_property = "APP_PATHS";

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

// Starts an error of `step` with the app's path.
template <typename Step>
auto blaming(const std::string& app_path, const Step& step) {
  try {
    return step();
  } catch (const Error& error) {
    throw Error{fmt::format("{}: {}", app_path, error.reason)};
  }
}

HostEnvironment without_roll_forward(HostEnvironment environment) {
  std::erase_if(environment.settings, [](const auto& each) { return each.first.starts_with("ROLL_FORWARD"); });
  return environment;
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

// For an app that names no framework. Any supported release will do unless it was compiled for one after the oldest.
std::vector<FrameworkReference> frameworks_implied_by(const std::string& app_path) {
  const unsigned release = release_targeted_by(app_path).value_or(0);
  if (release <= supported_releases[0]) return {};
  return {{std::string(base_framework_name), {release, 0, 0}}};
}

bool is_on(const Properties& properties, std::string_view name) {
  const auto found = properties.find(name);
  return found != properties.end() && strcasecmp(found->second.c_str(), "true") == 0;
}

std::string expand_probing_path(std::string path, const AppConfig& config) {
  for (const auto& [mark, text] : {std::pair("|arch|\\", architecture_name() + "/"),
                                   {"|arch|", architecture_name()},
                                   {"|tfm|", config.target_framework}}) {
    if (const size_t at = path.find(mark); at != std::string::npos)
      path.replace(at, std::string_view(mark).size(), text);
  }
  return path;
}

// The runtime stores: folders of packages that apps may leave out of their own.
std::vector<std::string> find_stores(const AppConfig& config, const std::vector<Framework>& frameworks,
                                     const HostEnvironment& environment) {
  if (config.target_framework.empty()) return {};
  std::vector<std::string> stores = split_path_list(environment.setting("SHARED_STORE"));
  if (!frameworks.empty())
    stores.push_back((fs::path(frameworks.front().directory) / "../../../store").lexically_normal());
  for (std::string& store : stores) store = fs::path(store) / architecture_name() / config.target_framework;
  std::error_code ignored;
  std::erase_if(stores, [&](const std::string& store) { return !fs::is_directory(store, ignored); });
  return stores;
}

// The app, and then what DOTNET_ADDITIONAL_DEPS adds to it. A host has none.
std::vector<Component> components_of(Component app, const AppConfig& config, const std::vector<Framework>& frameworks,
                                     const HostEnvironment& environment) {
  if (app.dependencies_path.empty()) return {};
  const std::vector<std::string> stores = find_stores(config, frameworks, environment);
  app.probing_paths.insert(app.probing_paths.begin(), stores.begin(), stores.end());
  std::vector<Component> components{app};
  if (frameworks.empty()) return components;
  for (std::string& file : find_additional_dependencies(frameworks, environment))
    components.emplace_back(app).dependencies_path = std::move(file);
  return components;
}

Properties host_properties(const Component& app, const std::vector<Component>& components,
                           const std::vector<Framework>& frameworks, const SearchPaths& paths) {
  std::string dependency_files = app.bundle != nullptr ? "" : app.dependencies_path;
  for (auto framework = frameworks.rbegin(); framework != frameworks.rend(); ++framework) {
    dependency_files += (dependency_files.empty() ? "" : ";") + framework->dependencies_path();
  }
  for (size_t i = 1; i < components.size(); i++) dependency_files += ";" + components[i].dependencies_path;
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
  };
}

void add_app_paths(LaunchPlan& plan) {
  const auto folders = plan.properties.find(app_paths_property);
  if (folders == plan.properties.end()) return;
  for (const std::string& folder : split_path_list(folders->second)) {
    plan.app_folders.push_back(fs::absolute(folder));
    SearchPaths paths({});
    paths.add_folder(fs::absolute(folder));
    for (std::string& path : split_path_list(paths.assemblies()))
      plan.further_assembly_paths.push_back(std::move(path));
    std::error_code ignored;
    for (const fs::path& culture : fs::directory_iterator(fs::absolute(folder), ignored)) {
      for (const fs::path& file : fs::directory_iterator(culture, ignored)) {
        if (file.native().ends_with(".resources.dll")) plan.further_assembly_paths.push_back(file);
      }
    }
  }
}

void add_search_paths(LaunchPlan& plan, Component app, const AppConfig& config,
                      const std::vector<Framework>& frameworks, const HostEnvironment& environment) {
  std::ranges::copy(config.probing_paths, std::back_inserter(app.probing_paths));
  for (const Framework& framework : frameworks)
    std::ranges::copy(framework.config.probing_paths, std::back_inserter(app.probing_paths));
  for (std::string& path : app.probing_paths) path = expand_probing_path(path, config);
  plan.runtime_identifiers =
      is_on(plan.properties, "System.Runtime.Loader.UseRidGraph")
          ? identifiers_in_graph(frameworks.empty() ? app.dependencies_path : frameworks.front().dependencies_path(),
                                 environment)
          : portable_identifiers(environment);

  const std::vector<Component> components = components_of(app, config, frameworks, environment);
  SearchPaths paths(plan.runtime_identifiers);
  for (const Framework& framework : frameworks) paths.add_framework(framework);
  for (const Component& component : components) paths.add_component(component);
  for (const std::string& directory : environment.core_libraries) paths.add_folder(fs::absolute(directory));

  plan.properties.merge(host_properties(app, components, frameworks, paths));
  plan.properties.try_emplace("RUNTIME_IDENTIFIER", own_identifier(environment));
  if (is_on(plan.properties, "Microsoft.NETCore.DotNetHostPolicy.SetAppPaths"))
    plan.properties.try_emplace(app_paths_property, fs::path(app.directory) / "");
  plan.further_assembly_paths = paths.satellites();
  add_app_paths(plan);
}

LaunchPlan assemble_plan(const Component& app, AppConfig config, std::vector<Framework> frameworks,
                         const Options& options, const HostEnvironment& environment) {
  const std::string& home = app.bundle != nullptr ? app.bundle->path() : app.directory;
  // Merging keeps the value that is already there.
  LaunchPlan plan{{}, frameworks.empty() ? home : frameworks.front().directory, options.properties};
  plan.properties.merge(config.properties);
  for (Framework& framework : frameworks) {
    plan.properties.merge(framework.config.properties);
    plan.framework_directories.push_back(framework.directory);
  }
  if (frameworks.empty()) plan.framework_directories.push_back(home);
  plan.chosen_properties = plan.properties;
  add_search_paths(plan, app, config, frameworks, environment);
  if (const std::string first_hooks = environment.setting("STARTUP_HOOKS"); !first_hooks.empty()) {
    std::string& hooks = plan.properties[startup_hooks_property];
    hooks = hooks.empty() ? first_hooks : first_hooks + ":" + hooks;
  }
  plan.settings = Settings::read(environment, plan.properties);
  const auto file_named_by = [&](const char* property) -> std::string {
    const auto name = plan.properties.find(property);
    if (name == plan.properties.end() || name->second.empty()) return {};
    return (options.config_path.empty() ? fs::path(home) : fs::path(options.config_path).parent_path()) / name->second;
  };
  plan.settings.profile_path = file_named_by(profile_property);
  plan.settings.image_path = file_named_by(image_property);
  return plan;
}

// `app_path` is how the user named it.
LaunchPlan plan_for_assembly(const std::string& app_path, const fs::path& full_path, const Bundle* bundle,
                             const Options& options, const HostEnvironment& environment) {
  AppConfig config = read_app_config(companion_file(full_path, ".runtimeconfig.json", options.config_path));
  if (config.frameworks.empty()) config.frameworks = frameworks_implied_by(full_path);
  std::vector<Framework> frameworks =
      blaming(app_path, [&] { return locate_frameworks(config, options, environment); });
  Component app{fs::path(path_outside_bundle(full_path)).parent_path(),
                companion_file(full_path, ".deps.json", options.dependencies_path), options.probing_paths,
                /*uses_runtime_pack=*/frameworks.empty(), bundle};
  LaunchPlan plan = assemble_plan(app, std::move(config), std::move(frameworks), options, environment);
  plan.app_path = full_path;
  return plan;
}

// The program is told only of what it can open.
void hide_bundled_assemblies(LaunchPlan& plan) {
  std::string outside;
  for (std::string& path : plan.assembly_paths()) {
    if (find_bundled(path) != nullptr) {
      plan.further_assembly_paths.push_back(std::move(path));
    } else {
      outside.append(outside.empty() ? "" : ":").append(path);
    }
  }
  plan.properties[assemblies_property] = outside;
}

// A self-contained app that .NET has bundled has libSystem.Native and its kin linked into CoreCLR, out of our reach.
std::string folder_of_installed_shims(unsigned release, const HostEnvironment& environment) {
  const FrameworkReference wanted{std::string(base_framework_name), {release, 0, 0}, RollForward::LatestPatch};
  try {
    return find_frameworks({wanted}, {}, without_roll_forward(environment)).front().directory;
  } catch (const Error& error) {
    throw Error{"it has the class library's native part only within CoreCLR, so on Hunch it " + error.reason};
  }
}

LaunchPlan plan_for_bundle(const std::string& app_path, const Bundle& bundle, const Options& options,
                           const HostEnvironment& environment) {
  const std::string name = blaming(app_path, [&] { return name_of_bundled_app(bundle); });
  const std::string extracted = blaming(app_path, [&] { return extract_from(bundle, environment); });
  const bool is_in_place = (bundle.manifest().flags & BundleManifest::extracts_all) == 0;
  const bool is_packed = (bundle.manifest().flags & BundleManifest::extracts_nothing) != 0;
  const fs::path assembly = fs::path(is_in_place ? bundle.path() : extracted) / (name + ".dll");
  LaunchPlan plan = plan_for_assembly(app_path, assembly, is_in_place ? &bundle : nullptr, options, environment);
  plan.bundle_path = bundle.path();
  hide_bundled_assemblies(plan);

  std::string folders;
  for (const fs::path folder :
       {is_packed ? bundle.path() : extracted, fs::path(bundle.path()).parent_path().native()}) {
    if (!folder.empty()) folders += (folder / "").native() + ':';
  }
  std::string& native_directories = plan.properties[native_directories_property];
  if (!is_packed && plan.framework_directory == assembly.parent_path())
    native_directories +=
        blaming(app_path, [&] { return folder_of_installed_shims(plan.release(), environment); }) + "/:";
  native_directories.insert(0, folders);
  return plan;
}

LaunchPlan make_plan(const std::string& app_path, const Options& options, const HostEnvironment& environment) {
  const fs::path full_path = locate_file(app_path);
  const Bundle* bundle =
      full_path.extension() == ".dll" ? nullptr : blaming(app_path, [&] { return Bundle::mount(full_path); });
  if (bundle != nullptr) return plan_for_bundle(app_path, *bundle, options, environment);
  return plan_for_assembly(app_path, full_path, nullptr, options, environment);
}

// If the host has extracted all of it, its lists are complete.
void add_bundle_of_host(LaunchPlan& plan, const HostContract& host) {
  const Bundle* bundle = Bundle::mount(host.bundle_path);
  if (bundle == nullptr) throw Error{"the host says that this is a single-file app, but it cannot be read as one"};
  plan.bundle_path = host.bundle_path;
  if (!host.extraction_folder.empty())
    plan.properties[native_directories_property].insert(0, host.extraction_folder + "/:");
  if ((bundle->manifest().flags & BundleManifest::extracts_all) != 0) return;
  SearchPaths paths({});
  paths.add_component({.bundle = bundle});
  std::ranges::copy(split_path_list(paths.assemblies()), std::back_inserter(plan.further_assembly_paths));
  std::ranges::copy(paths.satellites(), std::back_inserter(plan.further_assembly_paths));
}

LaunchPlan make_plan_without_app(AppConfig config, const Options& options, const HostEnvironment& environment) {
  config.is_self_contained = false;
  std::vector<Framework> frameworks = locate_frameworks(config, options, environment);
  std::error_code ignored;
  Component host{fs::read_symlink("/proc/self/exe", ignored).parent_path()};
  return assemble_plan(host, std::move(config), std::move(frameworks), options, environment);
}

}  // namespace

unsigned LaunchPlan::release() const { return release_in_folder(framework_directory).value_or(0); }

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
    const std::string& path = options.config_path;
    return make_plan_without_app(path.empty() ? AppConfig() : read_app_config(locate_file(path)), options, environment);
  } catch (const Error& error) {
    return error;
  }
}

Result<std::vector<LaunchPlan>> plan_each_release(const Options& options, const HostEnvironment& environment) {
  const HostEnvironment without_policy = without_roll_forward(environment);
  if (Result<LaunchPlan> any = plan_embedding(options, without_policy); !any) return any.error();
  std::vector<LaunchPlan> plans;
  for (const unsigned release : supported_releases) {
    for (const std::string_view name : {std::string_view("Microsoft.AspNetCore.App"), base_framework_name}) {
      try {
        const FrameworkReference wanted{std::string(name), {release, 0, 0}, RollForward::LatestPatch};
        LaunchPlan plan = make_plan_without_app({{wanted}}, options, without_policy);
        if (plan.release() == release) plans.push_back(std::move(plan));
        break;
      } catch (const Error&) {
        continue;  // It is not installed.
      }
    }
  }
  if (plans.empty()) return Error{fmt::format("found no release of {}", supported_versions())};
  return plans;
}

Result<LaunchPlan> plan_from_properties(Properties properties, const std::string& own_directory,
                                        const HostEnvironment& environment) {
  LaunchPlan plan{{}, own_directory, std::move(properties)};
  plan.properties.try_emplace(assemblies_property);
  plan.properties.try_emplace(native_directories_property);
  for (const std::string& path : plan.assembly_paths()) {
    if (path.ends_with(core_library_file)) plan.framework_directory = fs::path(path).parent_path();
  }
  plan.further_assembly_paths.push_back(fs::path(plan.framework_directory) / core_library_file);
  add_app_paths(plan);
  plan.runtime_identifiers = portable_identifiers(environment);
  try {
    plan.settings = Settings::read(environment, plan.properties);
    const HostContract host = HostContract::read(plan.properties);
    if (!host.bundle_path.empty()) blaming(host.bundle_path, [&] { add_bundle_of_host(plan, host); });
  } catch (const Error& error) {
    return error;
  }
  return plan;
}

}  // namespace hunch::runtime
