#include "runtime/exec/mirror.h"

#include <algorithm>

#include "runtime/hosting/framework.h"

namespace hunch::runtime {
namespace {

namespace fs = std::filesystem;

constexpr const char* config_ending = ".runtimeconfig.json";

// Tools would take these for signs of CoreCLR.
constexpr std::string_view parts_of_coreclr[] = {"createdump", "libclr", "libcoreclr", "libmscor"};

// An assembly with a runtimeconfig.json, or its launcher.
bool is_program(const fs::path& file) {
  return fs::exists(file.native() + config_ending) || fs::exists(fs::path(file).replace_extension(config_ending));
}

bool holds_program(const fs::path& folder) {
  const auto is_config = [](const fs::path& file) { return file.native().ends_with(config_ending); };
  return std::ranges::any_of(fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied),
                             is_config);
}

void mirror_programs(const fs::path& folder, const fs::path& mirror) {
  fs::create_directory(mirror);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path place = mirror / entry.path().filename();
    if (entry.is_directory() && holds_program(entry)) {
      mirror_programs(entry, place);
    } else if (entry.is_regular_file() && is_program(entry)) {
      fs::copy_file(entry, place);
    } else {
      fs::create_symlink(entry, place);
    }
  }
}

// fs::copy would make each folder as read-only as the original before filling it.
void copy_whole(const fs::path& original, const fs::path& copy) {
  if (!fs::is_directory(original)) return static_cast<void>(fs::copy_file(original, copy));
  fs::create_directory(copy);
  for (const fs::path& inner : fs::directory_iterator(original)) copy_whole(inner, copy / inner.filename());
}

void mirror_framework(const fs::path& framework, const fs::path& library, const fs::path& mirror) {
  const bool is_base = framework.parent_path().filename() == base_framework_name;
  fs::create_directories(mirror);
  for (const fs::path& file : fs::directory_iterator(framework)) {
    const std::string name = file.filename();
    if (!is_base ||
        std::ranges::none_of(parts_of_coreclr, [&](std::string_view part) { return name.starts_with(part); }))
      fs::create_symlink(file, mirror / name);
  }
  // hostpolicy would resolve a link, and look for this name beside its target.
  if (is_base) fs::copy_file(library, mirror / "libcoreclr.so");
}

void mirror_frameworks(const fs::path& shared, const fs::path& library, const fs::path& mirror) {
  for (const fs::path& versions : fs::directory_iterator(shared)) {
    std::error_code ignored;
    for (const fs::directory_entry& framework : fs::directory_iterator(versions, ignored)) {
      const std::optional<Version> version = Version::parse(framework.path().filename().native());
      const bool is_part_of_dotnet = versions.filename().native().starts_with("Microsoft.");
      if (version && framework.is_directory() && (!is_part_of_dotnet || is_supported(*version)))
        mirror_framework(framework, library, mirror / versions.filename() / framework.path().filename());
    }
  }
}

}  // namespace

void mirror_installation(const fs::path& installation, const fs::path& library, const fs::path& mirror) {
  for (const fs::path& entry : fs::directory_iterator(installation)) {
    const fs::path name = entry.filename();
    if (name == "dotnet" || name == "dnx" || name == "host") {
      copy_whole(entry, mirror / name);
    } else if (name == "shared") {
      mirror_frameworks(entry, library, mirror / name);
    } else if (name == "sdk" || name == "metadata") {
      mirror_programs(entry, mirror / name);  // The SDK writes to the second, to see whether it may.
    } else if (!fs::exists(mirror / name)) {
      fs::create_symlink(entry, mirror / name);
    }
  }
}

}  // namespace hunch::runtime
