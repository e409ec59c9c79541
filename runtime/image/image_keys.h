#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/image/image_format.h"
#include "vm/metadata/byte_reader.h"

namespace hunch::vm {
class Method;
class Module;
class PeFile;
}  // namespace hunch::vm

// The hashes by which an image is checked and searched.
namespace hunch::runtime {

uint64_t hash_contents(vm::Bytes contents);

// Besides its metadata, all that the compiler can read of a module. That leaves out ReadyToRun code, which is two
// thirds of the class library.
std::vector<Extent> extents_of(vm::Module& module);

// Throws a Failure if an extent lies outside the file.
uint64_t hash_assembly(const vm::PeFile& file, std::span<const Extent> extents);

// Throws an Error if it cannot be read.
bool file_has_hash(const std::string& path, std::span<const Extent> extents, uint64_t hash);

// Nothing if it cannot be trusted, or if the file is so small that hashing it costs no more.
std::optional<FileStamp> stamp_of(const std::string& path);

// Of the file that holds this runtime. Throws an Error if the linker left it without a build ID.
uint64_t hash_of_this_build();

uint64_t checksum_of_image(vm::Bytes image);

// For the index.
uint32_t key_of(vm::Method* method);

}  // namespace hunch::runtime
