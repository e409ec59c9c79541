#pragma once

#include <string>

#include "pack/folder.h"

namespace hunch::pack {

// A table of the largest files, with what each was before it was trimmed, and the total.
std::string report_sizes(const Folder::Sizes& sizes, const Folder::Sizes& original_sizes);

}  // namespace hunch::pack
