#include "runtime/hosting/bundled_app.h"

#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/files.h"
#include "base/result.h"
#include "runtime/cache_folder/trust.h"

namespace hunch::runtime {
namespace {

namespace fs = std::filesystem;
using Kind = BundleEntry::Kind;

bool is_extracted(const BundledFile& file) {
  const uint64_t flags = file.bundle().manifest().flags;
  if ((flags & BundleManifest::extracts_nothing) != 0) return false;
  const Kind kind = file.entry().kind;
  return (flags & BundleManifest::extracts_all) != 0 ||
         (kind != Kind::Assembly && kind != Kind::Dependencies && kind != Kind::Config);
}

fs::path base_folder(const HostEnvironment& environment) {
  if (const std::string chosen = environment.setting("BUNDLE_EXTRACT_BASE_DIR"); !chosen.empty())
    return fs::absolute(chosen);
  const char* home = std::getenv("HOME");
  if (const passwd* user = home == nullptr || *home == '\0' ? getpwuid(geteuid()) : nullptr) home = user->pw_dir;
  if (home == nullptr || access(home, W_OK) != 0) throw Error{"there is no home folder to write to"};
  return fs::absolute(home) / ".net";
}

// Each file appears whole, so several processes may do this at once.
void write_if_missing(const BundledFile& file, const fs::path& folder) {
  const fs::path path = folder / file.entry().name;
  std::error_code ignored;
  if (fs::file_size(path, ignored) == file.entry().size_in_bytes) return;
  fs::create_directories(path.parent_path(), ignored);
  replace_file(path, file.contents());
}

}  // namespace

std::string name_of_bundled_app(const Bundle& bundle) {
  constexpr std::string_view ending = ".runtimeconfig.json";
  for (const BundleEntry& entry : bundle.manifest().entries) {
    if (entry.kind != Kind::Config || !entry.name.ends_with(ending)) continue;
    std::string name = entry.name.substr(0, entry.name.size() - ending.size());
    if (bundle.find(name + ".dll") == nullptr) throw Error{fmt::format("the single-file app holds no {}.dll", name)};
    return name;
  }
  throw Error{"the single-file app holds no runtimeconfig.json"};
}

std::string extract_from(const Bundle& bundle, const HostEnvironment& environment) {
  const auto& files = bundle.files();
  if (std::ranges::none_of(files, [](const auto& file) { return is_extracted(*file); })) return {};
  try {
    const fs::path folder = base_folder(environment) / fs::path(bundle.path()).filename() / bundle.manifest().id;
    Result<Descriptor> trusted = open_trusted_root(folder, IfMissing::Create);
    if (!trusted) throw Error{trusted.error().reason};
    if (!*trusted) throw Error{fmt::format("a link on the way to {} leads nowhere", folder.native())};
    for (const std::unique_ptr<BundledFile>& file : files) {
      if (is_extracted(*file)) write_if_missing(*file, folder);
    }
    return folder;
  } catch (const Error& error) {
    throw Error{
        fmt::format("cannot extract its files: {} (DOTNET_BUNDLE_EXTRACT_BASE_DIR chooses the folder)", error.reason)};
  }
}

}  // namespace hunch::runtime
