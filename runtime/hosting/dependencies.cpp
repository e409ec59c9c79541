// A deps.json lists each library's assets by kind. Those under "runtimeTargets" are for one platform each, and the ones
// that fit this platform best replace the library's portable assets of the same kind.
#include "runtime/hosting/dependencies.h"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "base/os_processor.h"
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

class LibraryReader {
 public:
  LibraryReader(const Json& library, const Json& description, std::vector<Asset>& assets)
      : library_(library), description_(description), assets_(assets) {}

  void read(Asset::Kind kind, const std::string& section) {
    for (const std::string& identifier : portable_identifiers()) {
      bool has_assets = false;
      for (const auto& [path, details] : object_member(library_, "runtimeTargets")) {
        if (string_member(details, "rid") != identifier || string_member(details, "assetType") != section) continue;
        add(kind, path, path, details);
        has_assets = true;
      }
      if (has_assets) return;
    }
    for (const auto& [path, details] : object_member(library_, section)) {
      // Publishing drops a portable asset's folders, but for that of a satellite's culture.
      const fs::path file = path;
      const fs::path culture = kind == Asset::Kind::Satellite ? file.parent_path().filename() : "";
      add(kind, path, culture / file.filename(), details);
    }
  }

 private:
  void add(Asset::Kind kind, const std::string& path, const std::string& usual_local_path, const Json& details) {
    if (fs::path(path).filename() == "_._") return;  // NuGet's mark for a folder that is empty on purpose.
    const std::string& local_path = string_member(details, "localPath");
    const std::string& package = string_member(description_, "path");
    Asset asset{kind, local_path.empty() ? usual_local_path : local_path, package.empty() ? "" : package + "/" + path};
    read_version(string_member(details, "assemblyVersion"), &asset.version[0]);
    read_version(string_member(details, "fileVersion"), &asset.version[4]);
    asset.is_of_runtime_pack = string_member(description_, "type") == "runtimepack";
    assets_.push_back(std::move(asset));
  }

  const Json& library_;
  const Json& description_;
  std::vector<Asset>& assets_;
};

std::vector<Asset> read_assets(const Json& document) {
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
    LibraryReader reader(library, description->second, assets);
    reader.read(Asset::Kind::Assembly, "runtime");
    reader.read(Asset::Kind::Native, "native");
    reader.read(Asset::Kind::Satellite, "resources");
  }
  return assets;
}

}  // namespace

std::vector<std::string> portable_identifiers() {
  const std::string exact = os::runtime_identifier;
  return {exact, "linux", "unix" + exact.substr(exact.find('-')), "unix", "any"};
}

std::vector<Asset> read_dependencies(const std::string& path) { return read_json_file(path, read_assets); }

}  // namespace hunch::runtime
