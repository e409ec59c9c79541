#pragma once

#include <cstdint>
#include <span>
#include <string_view>

// The executable or the library that holds Hunch, as it lies in memory.
namespace hunch::os {

// Its code and its data.
std::span<const uint8_t> own_file();

// Whether an instruction is in it, and whether it is the process's executable. A signal handler may ask.
bool is_in_own_code(uintptr_t address);
bool is_own_file_the_program();

// What the linker's --build-id put there, or nothing.
std::span<const uint8_t> own_build_id();

struct ImageOffset {
  std::string_view file;  // Without its folder. "?" if the address is in none.
  uintptr_t offset;
  std::string_view symbol;  // Empty unless the file exports the function.
};

// Which file, this or another, holds an instruction.
ImageOffset find_image(uintptr_t address);

}  // namespace hunch::os
