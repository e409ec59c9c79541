#include "runtime/hosting/platform.h"

#include <unistd.h>

#include "base/files.h"
#include "base/os_processor.h"
#include "base/text.h"
#include "runtime/hosting/json_file.h"

namespace hunch::runtime {
namespace {

std::string distribution_identifier() {
  std::string name;
  std::string version;
  const std::string release = read_system_file("/etc/os-release");
  for (std::string_view rest = release; !rest.empty();) {
    std::string_view line = take_until(rest, '\n');
    const std::string_view key = take_until(line, '=');
    std::string value(line);
    std::erase_if(value, [](char letter) { return letter == '"' || letter == '\''; });
    if (key == "ID") name = value;
    if (key == "VERSION_ID") version = "." + value;
  }
  // Their minor versions are all compatible.
  if (name == "rhel" || name == "rocky") version = version.substr(0, version.find('.', 1));
  return name + version + "-" + architecture_name();
}

}  // namespace

std::string own_identifier(const HostEnvironment& environment) {
  const std::string chosen = environment.setting("RUNTIME_ID");
  return chosen.empty() ? os::runtime_identifier : chosen;
}

std::vector<std::string> portable_identifiers(const HostEnvironment& environment) {
  std::vector<std::string> identifiers{os::runtime_identifier, "linux", "unix-" + architecture_name(), "unix", "any"};
  if (own_identifier(environment) != identifiers[0])
    identifiers.insert(identifiers.begin(), own_identifier(environment));
  return identifiers;
}

std::vector<std::string> identifiers_in_graph(const std::string& dependencies_path,
                                              const HostEnvironment& environment) {
  if (access(dependencies_path.c_str(), F_OK) != 0) return portable_identifiers(environment);
  return read_json_file(dependencies_path, [&](const Json& document) {
    const Json graph = object_member(document, "runtimes");
    std::string own = environment.setting("RUNTIME_ID");
    if (own.empty()) own = distribution_identifier();
    if (!graph.contains(own)) own = os::runtime_identifier;
    std::vector<std::string> identifiers{own};
    for (const Json& fallback : array_member(graph, own)) {
      expect_type(fallback, Json::value_t::string, "each runtime identifier");
      identifiers.push_back(fallback.get<std::string>());
    }
    return identifiers;
  });
}

std::string architecture_name() {
  const std::string_view identifier = os::runtime_identifier;
  return std::string(identifier.substr(identifier.find('-') + 1));
}

}  // namespace hunch::runtime
