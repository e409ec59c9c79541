#pragma once

#include <string>

namespace hunch::runtime {

// A file or a folder of Hunch's own, by its path from this command's folder: `built` if that exists, as it does in a
// build, and otherwise `installed`.
std::string find_own(const char* built, const char* installed);

}  // namespace hunch::runtime
