#pragma once

#include <string>

#include "runtime/options/options.h"

namespace hunch::runtime {

// The installation's image of the class library's commonly used code, which serves every program. It need not exist.
std::string library_image_path();

// Compiles it for this processor and the frameworks that are installed now. Returns an exit code.
int precompile_library(Options options);

}  // namespace hunch::runtime
