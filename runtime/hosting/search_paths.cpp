#include "runtime/hosting/search_paths.h"

#include <strings.h>

#include <algorithm>
#include <filesystem>

#include "base/bundle.h"
#include "base/files.h"

namespace hunch::runtime {
namespace {

namespace fs = std::filesystem;

std::string file_name_of(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::string stem_of(const std::string& path) {
  const size_t start = path.rfind('/') + 1;
  return path.substr(start, path.rfind('.') - start);
}

bool has_extension(const std::string& path, std::string_view extension) {
  return path.size() > extension.size() &&
         strncasecmp(&path[path.size() - extension.size()], extension.data(), extension.size()) == 0;
}

void add_directory(std::vector<std::string>& directories, const fs::path& directory) {
  const std::string with_slash = directory / "";
  if (std::ranges::find(directories, with_slash) == directories.end()) directories.push_back(with_slash);
}

std::string join_directories(const std::vector<std::string>& directories) {
  std::string list;
  for (const std::string& directory : directories) list += directory + ':';
  return list;
}

// As on dotnet, an asset that is nowhere is an error only once the program needs it.
fs::path locate_asset(const Asset& asset, const Component& component) {
  if (component.bundle != nullptr && asset.kind != Asset::Kind::Native) {
    if (const BundledFile* bundled = component.bundle->find(asset.local_path)) return bundled->path();
  }
  fs::path local = fs::path(component.directory) / asset.local_path;
  if (component.probing_paths.empty() || asset.package_path.empty() || file_exists(local.native())) return local;
  for (const std::string& packages : component.probing_paths) {
    fs::path in_package = fs::absolute(fs::path(packages) / asset.package_path);
    if (file_exists(in_package.native())) return in_package;
  }
  return local;
}

}  // namespace

// A framework's deps.json lists what its folder holds, and listing the folder is quicker.
void SearchPaths::add_framework(const Framework& framework) {
  add_assemblies_in(framework.directory, framework.dependencies_path());
  add_directory(native_directories_, framework.directory);
}

void SearchPaths::add_component(const Component& component) {
  if (file_exists(component.dependencies_path)) {
    add_listed_assets(component);
  } else {
    // A single file may lie among anything.
    if (component.bundle == nullptr) add_folder(component.directory);
    add_directory(resource_roots_, component.directory);
  }
  if (component.bundle != nullptr) add_assemblies_in(*component.bundle);
}

void SearchPaths::add_listed_assets(const Component& component) {
  for (const Asset& asset : read_dependencies(component.dependencies_path, identifiers_)) {
    if (asset.is_of_runtime_pack && !component.uses_runtime_pack) continue;
    const fs::path path = locate_asset(asset, component);
    switch (asset.kind) {
      case Asset::Kind::Assembly: add_assembly({path, asset.version}); break;
      case Asset::Kind::Native: add_directory(native_directories_, path.parent_path()); break;
      case Asset::Kind::Satellite:
        satellites_.push_back(path);
        add_directory(resource_roots_, fs::path(path_outside_bundle(path)).parent_path().parent_path());
        break;
    }
  }
}

void SearchPaths::add_folder(const std::string& directory) {
  add_assemblies_in(directory, {});
  add_directory(native_directories_, directory);
}

// Unlike a folder's, these bind whether or not the deps.json lists them.
void SearchPaths::add_assemblies_in(const Bundle& bundle) {
  for (const std::unique_ptr<BundledFile>& file : bundle.files()) {
    const BundleEntry& entry = file->entry();
    if (entry.kind != BundleEntry::Kind::Assembly) continue;
    if (entry.name.find('/') == std::string::npos) {
      add_assembly({file->path()});
    } else if (entry.name.ends_with(".resources.dll")) {
      satellites_.push_back(file->path());
    }
  }
}

void SearchPaths::add_assemblies_in(const std::string& directory, const std::string& versions_path) {
  std::vector<std::string> programs;  // A library of the same name comes first.
  std::error_code error;
  for (fs::directory_iterator entry(directory, error), end; entry != end; entry.increment(error)) {
    const std::string& path = entry->path().native();
    if (has_extension(path, ".dll")) add_assembly({path, {}, versions_path});
    if (has_extension(path, ".exe")) programs.push_back(path);
  }
  for (std::string& path : programs) add_assembly({std::move(path)});
}

void SearchPaths::add_assembly(Candidate candidate) {
  const auto [position, is_new] = positions_.emplace(stem_of(candidate.path), assemblies_.size());
  if (is_new) return assemblies_.push_back(std::move(candidate));
  Candidate& rival = assemblies_[position->second];
  const AssetVersion version = version_of(candidate);
  if (version != AssetVersion{} && version > version_of(rival)) rival = std::move(candidate);
}

AssetVersion SearchPaths::version_of(const Candidate& candidate) {
  if (candidate.versions_path.empty() || !file_exists(candidate.versions_path)) return candidate.version;
  const auto [assets, is_new] = framework_assets_.try_emplace(candidate.versions_path);
  if (is_new) assets->second = read_dependencies(candidate.versions_path, identifiers_);
  const auto asset = std::ranges::find(assets->second, file_name_of(candidate.path), &Asset::local_path);
  return asset != assets->second.end() ? asset->version : AssetVersion{};
}

std::string SearchPaths::assemblies() const {
  std::string list;
  for (const Candidate& assembly : assemblies_) list.append(list.empty() ? "" : ":").append(assembly.path);
  return list;
}

std::string SearchPaths::native_directories() const { return join_directories(native_directories_); }

std::string SearchPaths::resource_roots() const { return join_directories(resource_roots_); }

}  // namespace hunch::runtime
