#pragma once

#include <string>

#include "pack/folder.h"

namespace hunch::pack {

// A table of the largest files, with what each was before it was trimmed, and the total.
std::string report_sizes(const Folder& folder, const std::map<std::filesystem::path, uintmax_t>& original_sizes);

}  // namespace hunch::pack
