#pragma once

#include <string>

#include "runtime/options/options.h"

namespace hunch::runtime {

// The installation's image of one release's commonly used code, which serves every program. It need not exist.
std::string library_image_path(unsigned release);

// Compiles one for each release that is installed now, for this processor. Returns an exit code.
int precompile_library(const Options& options);

}  // namespace hunch::runtime
