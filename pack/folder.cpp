#include "pack/folder.h"

#include <set>

#include "base/bundle.h"
#include "base/files.h"
#include "runtime/hosting/json_file.h"
#include "vm/metadata/byte_writer.h"

namespace hunch::pack {
namespace {

namespace fs = std::filesystem;
using runtime::Json;

constexpr const char* list_name = Folder::list_name;

std::set<fs::path> read_list(const fs::path& directory) {
  if (!fs::exists(directory / list_name)) return {};
  return runtime::read_json_file(directory / list_name, [](const Json& list) {
    std::set<fs::path> names;
    for (const Json& name : runtime::array_member(list, "files")) {
      runtime::expect_type(name, Json::value_t::string, "each file");
      const fs::path path = fs::path(name.get<std::string>()).lexically_normal();
      if (path.empty() || path.is_absolute() || *path.begin() == "..")
        throw Error{fmt::format("'{}' is outside the folder", path.native())};
      names.insert(path);
    }
    return names;
  });
}

void write_list(const fs::path& directory, const std::set<fs::path>& names) {
  const std::string text = Json{{"files", names}}.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
  replace_file(directory / list_name, vm::as_bytes(text));
}

// For whoever may read it, which the umask has decided.
void make_executable(const fs::path& file) {
  const auto readers = static_cast<unsigned>(fs::status(file).permissions()) & 0444;
  fs::permissions(file, static_cast<fs::perms>(readers >> 2), fs::perm_options::add);
}

bool is_packed_single_file(const fs::path& path) try {
  const Bundle* bundle = fs::is_regular_file(fs::symlink_status(path)) ? Bundle::mount(fs::absolute(path)) : nullptr;
  return bundle != nullptr && (bundle->manifest().flags & BundleManifest::extracts_nothing) != 0;
} catch (const Error&) {
  return false;
}

}  // namespace

bool is_native_library(const fs::path& file) {
  return file.extension() == ".so" || file.filename().native().find(".so.") != std::string::npos;
}

void Folder::add_program(const fs::path& name, std::vector<uint8_t> contents) {
  add(name, std::move(contents));
  program_ = name;
}

std::vector<uint8_t> Folder::bytes_of(const Contents& contents) {
  const auto* source = std::get_if<fs::path>(&contents);
  return source != nullptr ? read_file(*source) : std::get<std::vector<uint8_t>>(contents);
}

Folder::Sizes Folder::sizes() const {
  Sizes sizes;
  for (const auto& [name, contents] : files_) {
    if (const auto* source = std::get_if<fs::path>(&contents)) {
      sizes[name] = fs::is_directory(*source) ? 0 : fs::file_size(*source);
    } else {
      sizes[name] = std::get<std::vector<uint8_t>>(contents).size();
    }
  }
  return sizes;
}

void Folder::write(const fs::path& directory) const {
  std::set<fs::path> earlier = read_list(directory);
  std::set<fs::path> names;
  for (const auto& [name, contents] : files_) {
    names.insert(name);
    if (!earlier.contains(name) && is_packed_single_file(directory / name)) earlier.insert(name);
    if (files_.contains(*name.begin()) && name.has_parent_path())
      throw Error{fmt::format("{} would have to be both a file and a folder", (directory / *name.begin()).native())};
    const auto* source = std::get_if<fs::path>(&contents);
    if (source != nullptr && !earlier.empty() && earlier.contains(fs::relative(*source, directory)))
      throw Error{fmt::format("{} would be removed before it is copied", source->native())};
    const bool is_folder_already = source != nullptr && fs::is_directory(*source) && fs::is_directory(directory / name);
    if (!earlier.contains(name) && !is_folder_already && fs::exists(fs::symlink_status(directory / name)))
      throw Error{fmt::format("{} is in the way, and hunch-pack did not write it", (directory / name).native())};
  }

  fs::create_directories(directory);
  for (const fs::path& name : earlier) {
    // A folder that was packed empty may hold the app's data by now.
    if (!fs::is_directory(directory / name) || fs::is_empty(directory / name)) fs::remove(directory / name);
  }
  // The list comes first, so that the next run can clear up after one that was cut short.
  write_list(directory, names);
  for (const auto& [name, contents] : files_) {
    fs::create_directories((directory / name).parent_path());
    if (const auto* source = std::get_if<fs::path>(&contents)) {
      fs::is_directory(*source) ? fs::create_directory(directory / name) : fs::copy_file(*source, directory / name);
    } else {
      write_new_file(directory / name, std::get<std::vector<uint8_t>>(contents));
    }
  }
  if (program_.empty()) return;
  make_executable(directory / program_);
  if (files_.size() == 1) fs::remove(directory / list_name);
}

}  // namespace hunch::pack
