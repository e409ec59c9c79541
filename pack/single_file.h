#pragma once

#include <filesystem>
#include <vector>

#include "pack/folder.h"
#include "pack/pack.h"

namespace hunch::pack {

struct SingleFile {
  std::vector<uint8_t> contents;
  Folder::Sizes sizes;  // How much of it each file takes.
};

// The executable that holds the runtime and all the files of the folder. The runtime takes the place of `program`.
// Throws an Error.
SingleFile make_single_file(const Folder& folder, const std::filesystem::path& program, const PackOptions& options);

}  // namespace hunch::pack
