#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hunch {

// For the small files of /proc, /sys and /etc. Empty if it cannot be read. Streams would link in 450 KB of locales.
std::string read_system_file(const std::string& path);

// The rest throw an Error that names the file and the cause.

// These two see into mounted bundles too.
bool file_exists(const std::string& path);
std::vector<uint8_t> read_file(const std::string& path);

void write_new_file(const std::string& path, std::span<const uint8_t> contents);

// Whoever reads the file, even after a crash, finds the old contents or the new.
void replace_file(const std::string& path, std::span<const uint8_t> contents);

// For before `replace_file`: throws unless the file is absent, is empty or starts with `signature`. `kind` is what such
// a file is called: "an image".
void refuse_to_replace_other_kind(const std::string& path, std::string_view signature, std::string_view kind);

}  // namespace hunch
