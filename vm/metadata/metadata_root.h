#pragma once

#include <string_view>
#include <vector>

#include "vm/metadata/byte_reader.h"

namespace hunch::vm {

// The named streams that the metadata of an assembly or of a portable PDB consists of (ECMA-335 II.24.2.1).
struct MetadataRoot {
  struct Stream {
    std::string_view name;
    Bytes contents;
  };

  std::string_view version;
  std::vector<Stream> streams;

  // Throws a BadImageFormat failure.
  static MetadataRoot parse(Bytes metadata);
  std::vector<uint8_t> encode() const;

  // Empty if there is none.
  Bytes stream(std::string_view name) const;
};

}  // namespace hunch::vm
