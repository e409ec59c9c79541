#include "runtime/hosting/host_environment.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/files.h"
#include "runtime/hosting/platform.h"

namespace hunch::runtime {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

Properties variables_after(std::string_view prefix) {
  Properties variables;
  for (char** entry = environ; *entry != nullptr; entry++) {
    const std::string_view assignment = *entry;
    const size_t equals = assignment.find('=');
    if (!assignment.starts_with(prefix) || equals == std::string_view::npos) continue;
    variables.emplace(assignment.substr(prefix.size(), equals - prefix.size()), assignment.substr(equals + 1));
  }
  return variables;
}

// The folder that really holds `file`, through any links. Empty if there is no such file.
fs::path real_directory_of(const fs::path& file) {
  std::error_code ignored;
  return fs::canonical(file, ignored).parent_path();
}

fs::path installation_on_path() {
  for (const std::string& directory : split_path_list(variable("PATH"))) {
    const std::string launcher = directory + "/dotnet";
    if (access(launcher.c_str(), X_OK) == 0) return real_directory_of(launcher);
  }
  return {};
}

// Where an installer says that it put .NET.
std::string registered_installation() {
  for (const std::string& ending : {"_" + architecture_name(), std::string()}) {
    const std::string text = read_system_file("/etc/dotnet/install_location" + ending);
    if (!text.empty()) return text.substr(0, text.find('\n'));
  }
  return {};
}

// ./dev links build/framework to <installation>/shared/Microsoft.NETCore.App/<version>.
fs::path installation_linked_by_dev() {
  return real_directory_of(real_directory_of("/proc/self/exe") / "framework").parent_path().parent_path();
}

// It links build/installation to the releases that are later than its SDK.
fs::path installation_assembled_by_dev() {
  std::error_code ignored;
  return fs::canonical(real_directory_of("/proc/self/exe") / "installation", ignored);
}

}  // namespace

std::string HostEnvironment::setting(std::string_view name) const {
  const auto found = settings.find(name);
  return found != settings.end() ? found->second : "";
}

HostEnvironment HostEnvironment::of_this_process() {
  HostEnvironment environment{.core_root = variable("CORE_ROOT"),
                              .core_libraries = split_path_list(variable("CORE_LIBRARIES")),
                              .temporary_folder = variable("TMPDIR"),
                              .settings = variables_after("DOTNET_")};
  environment.settings.merge(variables_after("COMPlus_"));
  const std::string home = variable("HOME");
  std::string architecture = architecture_name();
  std::ranges::transform(architecture, architecture.begin(), [](unsigned char letter) { return std::toupper(letter); });
  const std::string candidates[] = {
      environment.setting("ROOT_" + architecture),
      variable("DOTNET_ROOT"),
      installation_on_path(),
      registered_installation(),
      "/usr/share/dotnet",
      "/usr/lib/dotnet",
      "/usr/local/share/dotnet",
      home.empty() ? "" : home + "/.dotnet",
      installation_linked_by_dev(),
      installation_assembled_by_dev(),
  };
  std::vector<std::string>& roots = environment.dotnet_roots;
  for (const std::string& candidate : candidates) {
    if (!candidate.empty() && std::ranges::find(roots, candidate) == roots.end()) roots.push_back(candidate);
  }
  return environment;
}

bool is_variable_on(const char* name) { return variable(name) == "1"; }

std::vector<std::string> split_path_list(std::string_view list) {
  std::vector<std::string> paths;
  for (size_t start = 0; start < list.size();) {
    const size_t end = std::min(list.find(':', start), list.size());
    if (end > start) paths.emplace_back(list.substr(start, end - start));
    start = end + 1;
  }
  return paths;
}

}  // namespace hunch::runtime
