#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "runtime/hosting/version.h"
#include "runtime/options.h"

namespace hunch::runtime {

// A shared framework that an app was built against.
struct FrameworkReference {
  std::string name;
  Version version;
};

// What an app.runtimeconfig.json says.
struct AppConfig {
  std::vector<FrameworkReference> frameworks;
  Properties properties;
};

// Accepts a byte order mark and comments, as dotnet does.
Result<AppConfig> parse_app_config(std::string_view json);

// Reads the file that belongs to the assembly at `app_path`. An app without one has an empty configuration.
Result<AppConfig> read_app_config(const std::string& app_path);

}  // namespace hunch::runtime
