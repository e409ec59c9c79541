#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// What things in the cache are called. The user may keep other files there, so nothing else is ever read or deleted.
//
//   CACHEDIR.TAG
//   hunch-usage
//   csc-0123456789abcdef.hunch/           A program, and a hash of its name and key.
//     18c7e2a41f0b3c55-00001a2b.code      An entry: when it was made, and by which thread.
//     18c7e2a9d2277e01-00001a40.draft     Only where the file system has no unnamed files.
namespace hunch::runtime {

constexpr const char* cache_tag_name = "CACHEDIR.TAG";
constexpr const char* cache_usage_name = "hunch-usage";

std::string subfolder_name(std::string_view program, uint64_t key);

// As much of the program's name as was fit for a folder's, if `name` is a subfolder's.
std::optional<std::string_view> program_of_subfolder(std::string_view name);

// A later entry's name sorts after an earlier one's.
std::string new_entry_name();
std::string new_draft_name();
bool is_entry_name(std::string_view name);
bool is_draft_name(std::string_view name);

}  // namespace hunch::runtime
