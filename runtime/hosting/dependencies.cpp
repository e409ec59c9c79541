// A deps.json lists each library's assets by kind. Those under "runtimeTargets" are for one platform each, and the ones
// that fit this platform best replace the library's portable assets of the same kind.
#include "runtime/hosting/dependencies.h"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "runtime/hosting/json_file.h"

namespace hunch::runtime {
namespace {

namespace fs = std::filesystem;

// Reads up to four numbers, and stops at what is not one.
void read_version(std::string_view text, uint32_t* parts) {
  const char* end = text.data() + text.size();
  const char* next = text.data();
  for (int i = 0; i < 4; i++) {
    next = std::from_chars(next, end, parts[i]).ptr;
    if (next == end || *next++ != '.') return;
  }
}

// The file may have been written on Windows.
std::string with_slashes(std::string path) {
  std::ranges::replace(path, '\\', '/');
  return path;
}

class LibraryReader {
 public:
  LibraryReader(const std::string& name, const Json& library, const Json& description, std::vector<Asset>& assets)
      : name_(name), library_(library), description_(description), assets_(assets) {}

  void read(Asset::Kind kind, const std::string& section, std::span<const std::string> identifiers) {
    for (const std::string& identifier : identifiers) {
      bool has_assets = false;
      for (const auto& [path, details] : object_member(library_, "runtimeTargets")) {
        if (string_member(details, "rid") != identifier || string_member(details, "assetType") != section) continue;
        add(kind, with_slashes(path), with_slashes(path), details);
        has_assets = true;
      }
      if (has_assets) return;
    }
    for (const auto& [path, details] : object_member(library_, section)) {
      // Publishing drops a portable asset's folders, but for that of a satellite's culture.
      const fs::path file = with_slashes(path);
      const fs::path culture = kind == Asset::Kind::Satellite ? file.parent_path().filename() : "";
      add(kind, file, culture / file.filename(), details);
    }
  }

 private:
  void add(Asset::Kind kind, const std::string& path, const std::string& usual_local_path, const Json& details) {
    if (fs::path(path).filename() == "_._") return;  // NuGet's mark for a folder that is empty on purpose.
    const std::string local_path = with_slashes(string_member(details, "localPath"));
    std::string package = with_slashes(string_member(description_, "path"));
    if (package.empty() && string_member(description_, "type") == "package") package = name_;
    Asset asset{kind, local_path.empty() ? usual_local_path : local_path, package.empty() ? "" : package + "/" + path};
    read_version(string_member(details, "assemblyVersion"), &asset.version[0]);
    read_version(string_member(details, "fileVersion"), &asset.version[4]);
    asset.is_of_runtime_pack = string_member(description_, "type") == "runtimepack";
    assets_.push_back(std::move(asset));
  }

  const std::string& name_;
  const Json& library_;
  const Json& description_;
  std::vector<Asset>& assets_;
};

std::vector<Asset> read_assets(const Json& document, std::span<const std::string> identifiers) {
  const Json target = document.value("runtimeTarget", Json());
  const std::string name = target.is_string() ? target.get<std::string>() : string_member(target, "name");
  if (name.empty()) throw Error{R"(it needs a "runtimeTarget" with a "name")"};
  const Json::object_t& targets = object_member(document, "targets");
  if (!targets.contains(name)) throw Error{fmt::format(R"("targets" lacks the "runtimeTarget", "{}")", name)};

  const Json::object_t& descriptions = object_member(document, "libraries");
  std::vector<Asset> assets;
  for (const auto& [library_name, library] : object_member(document["targets"], name)) {
    expect_type(library, Json::value_t::object, "each library");
    const auto description = descriptions.find(library_name);
    if (description == descriptions.end()) continue;
    LibraryReader reader(library_name, library, description->second, assets);
    reader.read(Asset::Kind::Assembly, "runtime", identifiers);
    reader.read(Asset::Kind::Native, "native", identifiers);
    reader.read(Asset::Kind::Satellite, "resources", identifiers);
  }
  return assets;
}

}  // namespace

std::vector<Asset> read_dependencies(const std::string& path, std::span<const std::string> identifiers) {
  return read_json_file(path, [&](const Json& document) { return read_assets(document, identifiers); });
}

}  // namespace hunch::runtime
