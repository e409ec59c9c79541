#pragma once

#include <cstdint>
#include <span>

// The executable or the library that holds Hunch, as it lies in memory.
namespace hunch::os {

// Its code and its data.
std::span<const uint8_t> own_file();

// What the linker's --build-id put there, or nothing.
std::span<const uint8_t> own_build_id();

}  // namespace hunch::os
