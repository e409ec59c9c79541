#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/hosting/dependencies.h"
#include "runtime/hosting/framework.h"

namespace hunch {
class Bundle;
}  // namespace hunch

namespace hunch::runtime {

// An app or a plug-in.
struct Component {
  std::string directory;
  std::string dependencies_path;           // If there is no such file, all that is in the folder belongs to it.
  std::vector<std::string> probing_paths;  // Folders of NuGet packages, for the assets that its own folder lacks.
  bool uses_runtime_pack = true;           // False if an installed framework replaces the copy that it brings.
  const Bundle* bundle = nullptr;          // Its files come before those of the folder.
};

// Collects where assemblies, native libraries and satellite assemblies are. Of two assemblies with one name, the
// higher version wins, and otherwise the one that was added first.
class SearchPaths {
 public:
  // `identifiers` are the platform's, the best fit first.
  explicit SearchPaths(std::vector<std::string> identifiers) : identifiers_(std::move(identifiers)) {}

  void add_framework(const Framework& framework);
  void add_component(const Component& component);
  // Its assemblies have no known version, so they replace none.
  void add_folder(const std::string& directory);

  const std::vector<std::string>& satellites() const { return satellites_; }

  // Each is a list with colons.
  std::string assemblies() const;
  std::string native_directories() const;
  std::string resource_roots() const;

 private:
  struct Candidate {
    std::string path;
    AssetVersion version{};
    std::string versions_path;  // A framework's deps.json, which is read only if there is a rival.
  };

  void add_listed_assets(const Component& component);
  void add_assemblies_in(const Bundle& bundle);
  void add_assemblies_in(const std::string& directory, const std::string& versions_path);
  void add_assembly(Candidate candidate);
  AssetVersion version_of(const Candidate& candidate);

  std::vector<std::string> identifiers_;
  std::vector<Candidate> assemblies_;
  std::unordered_map<std::string, size_t> positions_;                     // In `assemblies_`, by the stem of the file.
  std::unordered_map<std::string, std::vector<Asset>> framework_assets_;  // By the path of the deps.json.
  std::vector<std::string> native_directories_;
  std::vector<std::string> resource_roots_;
  std::vector<std::string> satellites_;
};

}  // namespace hunch::runtime
