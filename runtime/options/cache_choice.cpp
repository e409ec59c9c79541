#include "runtime/options/cache_choice.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cctype>
#include <charconv>
#include <cstdlib>
#include <filesystem>

namespace hunch::runtime {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool lies_in_missing_home(const std::string& path) {
  std::string home(variable("HOME"));
  if (!home.starts_with('/')) return false;
  if (!home.ends_with('/')) home += '/';
  return (path + '/').starts_with(home) && access(home.c_str(), F_OK) != 0;
}

// A whole number above zero, and then K, M or G, with or without B or iB.
std::optional<uint64_t> parse_size(std::string_view text) {
  uint32_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  std::string unit(end, text.end());
  for (char& letter : unit) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  if (error != std::errc() || count == 0 || unit.empty()) return std::nullopt;
  const size_t power = std::string_view("KMG").find(unit[0]);
  const std::string_view rest = std::string_view(unit).substr(1);
  if (power == std::string_view::npos || (!rest.empty() && rest != "B" && rest != "IB")) return std::nullopt;
  return uint64_t{count} << (10 * (power + 1));
}

}  // namespace

// The XDG specification says to ignore a relative path.
std::string folder_in_user_cache(std::string_view name) {
  if (const std::string_view caches = variable("XDG_CACHE_HOME"); caches.starts_with('/'))
    return fmt::format("{}/{}", caches, name);
  const std::string_view home = variable("HOME");
  return home.starts_with('/') ? fmt::format("{}/.cache/{}", home, name) : "";
}

std::string cache_path_for(std::string_view folder) {
  if (folder.empty()) return {};
  std::error_code ignored;
  std::string path = std::filesystem::absolute(folder, ignored);
  return lies_in_missing_home(path) ? "" : path;
}

std::optional<Error> choose_cache(Options& options, std::string_view choice) {
  if (choice.empty()) choice = variable("HUNCH_CACHE");
  options.cache_path =
      choice == "off" ? "" : cache_path_for(choice.empty() ? folder_in_user_cache("hunch") : std::string(choice));

  const std::string_view limit = variable("HUNCH_CACHE_LIMIT");
  if (limit.empty() || options.cache_path.empty()) return std::nullopt;
  const std::optional<uint64_t> size = parse_size(limit);
  if (!size) return Error{fmt::format("HUNCH_CACHE_LIMIT takes a size such as 500M or 2G, not '{}'", limit)};
  options.cache_limit_in_bytes = *size;
  return std::nullopt;
}

}  // namespace hunch::runtime
