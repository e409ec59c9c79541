#pragma once

#include "runtime/image/image_format.h"

namespace hunch::runtime {

// For code that this process compiles. Throws an Error if the linker left the runtime without a build ID.
ImageHeader own_header(bool may_be_contained);

// Throws an Error, whose reason is the cause alone, unless this process can run the code under such a header.
void require_usable(const ImageHeader& header, bool is_contained);

}  // namespace hunch::runtime
