#pragma once

#include <filesystem>
#include <vector>

#include "pack/folder.h"

namespace hunch::pack {

// The executable that is the file `launcher` of the folder, with all its other files bundled. Throws an Error.
std::vector<uint8_t> bundle_folder(const Folder& folder, const std::filesystem::path& launcher);

}  // namespace hunch::pack
