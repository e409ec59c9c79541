#include "runtime/cache_folder/file_names.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace hunch::runtime {
namespace {

constexpr size_t longest_program_name = 64;

// '#' stands for a hexadecimal digit.
constexpr std::string_view subfolder_ending = "-################.hunch";
constexpr std::string_view entry_pattern = "################-########.code";
constexpr std::string_view draft_pattern = "################-########.draft";

bool matches(std::string_view name, std::string_view pattern) {
  return std::ranges::equal(name, pattern, [](char letter, char wanted) {
    return wanted == '#' ? (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'f') : letter == wanted;
  });
}

bool is_plain(char letter) {
  return (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

std::string new_name(std::string_view extension) {
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  return fmt::format("{:016x}-{:08x}.{}", static_cast<uint64_t>(now.count()), gettid(), extension);
}

}  // namespace

std::string subfolder_name(std::string_view program, uint64_t key) {
  std::string readable;
  for (const char letter : program.substr(0, longest_program_name)) {
    const bool is_kept = is_plain(letter) || (!readable.empty() && (letter == '.' || letter == '-'));
    readable += is_kept ? letter : '_';
  }
  if (readable.empty()) readable.push_back('_');
  return fmt::format("{}-{:016x}.hunch", readable, XXH64(program.data(), program.size(), key));
}

std::optional<std::string_view> program_of_subfolder(std::string_view name) {
  if (name.size() <= subfolder_ending.size()) return std::nullopt;
  const size_t length = name.size() - subfolder_ending.size();
  if (!matches(name.substr(length), subfolder_ending)) return std::nullopt;
  return name.substr(0, length);
}

std::string new_entry_name() { return new_name("code"); }
std::string new_draft_name() { return new_name("draft"); }
bool is_entry_name(std::string_view name) { return matches(name, entry_pattern); }
bool is_draft_name(std::string_view name) { return matches(name, draft_pattern); }

}  // namespace hunch::runtime
