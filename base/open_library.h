#pragma once

#include <string>

#include "base/result.h"

namespace hunch {

// dlopen, with the reason if it fails. A library in a mounted bundle is loaded from memory, after those of the bundle
// that it needs. The dynamic linker knows each of those by its soname.
Result<void*> open_library(const std::string& path);

}  // namespace hunch
