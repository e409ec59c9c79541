#include "runtime/hosting/version.h"

#include <fmt/core.h>

#include <charconv>
#include <cstring>
#include <tuple>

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
  if (take(text, '-')) version.preview = text.substr(0, text.find('+'));
  if (version.is_release() && !text.empty() && !text.starts_with('+')) return {};
  return version;
}

std::string Version::to_string() const {
  return fmt::format("{}.{}.{}{}{}", major, minor, patch, is_release() ? "" : "-", preview);
}

std::strong_ordering Version::operator<=>(const Version& other) const {
  const auto numbers = [](const Version& version) {
    return std::tuple(version.major, version.minor, version.patch, version.is_release());
  };
  const std::strong_ordering order = numbers(*this) <=> numbers(other);
  return order != 0 ? order : strverscmp(preview.c_str(), other.preview.c_str()) <=> 0;
}

}  // namespace hunch::runtime
