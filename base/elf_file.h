#pragma once

#include <elf.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

// Reads an executable or a shared library as it lies on disk. The bytes need not be sound.
namespace hunch {

// None if it is not a 64-bit ELF file.
std::vector<Elf64_Phdr> segments_of(std::span<const uint8_t> file);

// The names that it gives the dynamic linker to load with it.
std::vector<std::string_view> libraries_needed_by(std::span<const uint8_t> file);

}  // namespace hunch
