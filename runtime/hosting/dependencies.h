#pragma once

#include <array>
#include <cstdint>
#include <span>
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

// The assets that a deps.json lists for a platform with those runtime identifiers, the best fit first.
std::vector<Asset> read_dependencies(const std::string& path, std::span<const std::string> identifiers);

}  // namespace hunch::runtime
