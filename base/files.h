#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

// Each of these throws an Error that names the file and the cause.
namespace hunch {

std::vector<uint8_t> read_file(const std::string& path);

void write_new_file(const std::string& path, std::span<const uint8_t> contents);

// Whoever reads the file, even after a crash, finds the old contents or the new.
void replace_file(const std::string& path, std::span<const uint8_t> contents);

}  // namespace hunch
