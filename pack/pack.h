#pragma once

#include <string>
#include <vector>

#include "runtime/options/options.h"

namespace hunch::pack {

struct PackOptions {
  std::string app_path;
  std::string output_directory;
  std::string runtime_directory;  // Has the launcher and the libraries that it needs.
  runtime::Options hosting;       // How to find the app's parts, its properties, and its profile.

  bool is_single_file = false;
  bool compresses = false;  // All of a single file, and not only its trimmed assemblies.

  bool trims = false;
  bool keeps_complete_metadata = false;
  std::vector<std::string> roots;
  std::vector<std::string> descriptor_paths;
  std::vector<std::string> questions;  // Names, to say why each was kept.

  bool is_quiet = false;
  bool fails_on_warnings = false;
};

// Makes a folder, or one executable in a folder, that runs with no .NET installed. Progress and warnings go to stderr,
// and reports to stdout. Throws an Error.
void pack(const PackOptions& options);

}  // namespace hunch::pack
