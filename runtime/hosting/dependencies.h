#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace hunch::runtime {

// An assembly's version and then its file's, which decide between two assemblies of one name. Zeros if unknown.
using AssetVersion = std::array<uint32_t, 8>;

// A file that an app, a plug-in or a framework consists of.
struct Asset {
  enum class Kind : uint8_t { Assembly, Native, Satellite };

  Kind kind;
  std::string local_path;    // In the folder of what depends on it.
  std::string package_path;  // In a folder of NuGet packages. Empty if it comes from no package.
  AssetVersion version{};
  bool is_of_runtime_pack = false;  // Part of the framework that a self-contained app brings.
};

// The runtime identifiers that name this platform, from the best fit to the worst.
std::vector<std::string> portable_identifiers();

// The assets that a deps.json lists for this platform.
std::vector<Asset> read_dependencies(const std::string& path);

}  // namespace hunch::runtime
