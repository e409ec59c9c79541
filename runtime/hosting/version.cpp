#include "runtime/hosting/version.h"

#include <fmt/core.h>

#include <charconv>

namespace hunch::runtime {
namespace {

bool take_number(std::string_view& text, unsigned& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc();
}

bool take(std::string_view& text, char expected) {
  if (!text.starts_with(expected)) return false;
  text.remove_prefix(1);
  return true;
}

}  // namespace

std::optional<Version> Version::parse(std::string_view text) {
  Version version;
  if (!take_number(text, version.major) || !take(text, '.') || !take_number(text, version.minor)) return {};
  if (take(text, '.') && !take_number(text, version.patch)) return {};
  version.is_release = !text.starts_with('-');
  if (version.is_release && !text.empty() && !text.starts_with('+')) return {};
  return version;
}

std::string Version::to_string() const {
  return fmt::format("{}.{}.{}{}", major, minor, patch, is_release ? "" : " (preview)");
}

}  // namespace hunch::runtime
