#pragma once

#include <cstdint>
#include <string>

#include "runtime/image/image_format.h"
#include "vm/metadata/byte_reader.h"

namespace hunch::vm {
class Method;
}

// The hashes by which an image is checked and searched.
namespace hunch::runtime {

uint64_t hash_contents(vm::Bytes contents);

// Throws an Error if there is no such file.
FileStamp stamp_of(const std::string& path);

// Of the file that holds this runtime. Throws an Error if the linker left it without a build ID.
uint64_t hash_of_this_build();

uint64_t checksum_of_image(vm::Bytes image);

// The same in every process that has the same assemblies.
uint32_t key_of(const vm::Method* method);

}  // namespace hunch::runtime
