#pragma once

#include <cstddef>
#include <cstdint>

#include "base/bundle_format.h"

namespace hunch::pack {

// What hunch-pack fills in, in the launcher of a compressed single file. The runtime is a shared library, cut into
// pieces that a processor's cache can hold. Each is stored as a u32 size and then an LZ4 block.
struct CompressedRuntime {
  static constexpr size_t piece_in_bytes = 256 << 10;

  BundleMark mark;
  uint64_t offset = 0;
  uint64_t size_in_bytes = 0;  // Of the library.
};

}  // namespace hunch::pack
