#include "runtime/hosting/releases.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "vm/failure.h"
#include "vm/metadata/file_metadata.h"

namespace hunch::runtime {
namespace {

// The loader will say what is wrong with a file that cannot be read.
std::optional<unsigned> ask_metadata(const std::string& path, std::optional<unsigned> (*ask)(const vm::Metadata&)) {
  try {
    return ask(vm::FileMetadata(*vm::PeFile::open(path)));
  } catch (const vm::Failure&) {
    return std::nullopt;
  }
}

}  // namespace

bool is_supported(const Version& version) {
  return version.minor == 0 && std::ranges::count(supported_releases, version.major) != 0;
}

std::string describe_releases(std::span<const unsigned> releases) {
  std::string text;
  for (const unsigned release : releases) text += fmt::format("{}{}.0.x", text.empty() ? "" : " or ", release);
  return text;
}

std::optional<unsigned> release_in_folder(const std::string& directory) {
  const std::filesystem::path folder = directory;
  if (const std::optional<Version> version = Version::parse(folder.filename().native());
      version && is_supported(*version)) {
    return version->major;
  }
  return ask_metadata(folder / core_library_file, [](const vm::Metadata& metadata) -> std::optional<unsigned> {
    return metadata.get(vm::column::assembly_major, vm::make_token(vm::Table::Assembly, 1));
  });
}

std::optional<unsigned> release_targeted_by(const std::string& assembly_path) {
  return ask_metadata(assembly_path, [](const vm::Metadata& metadata) -> std::optional<unsigned> {
    for (const vm::Token reference : metadata.rows(vm::Table::AssemblyRef)) {
      const std::string_view name = metadata.get(vm::column::assembly_ref_name, reference);
      if (name == "System.Runtime" || name == "System.Private.CoreLib")
        return metadata.get(vm::column::assembly_ref_major, reference);
    }
    return std::nullopt;
  });
}

}  // namespace hunch::runtime
