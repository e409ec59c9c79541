#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace hunch::runtime {

// A framework's version, such as 10.0.12 or 10.0.0-rc.2. A preview sorts before its release.
struct Version {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned patch = 0;
  bool is_release = true;

  static std::optional<Version> parse(std::string_view text);
  std::string to_string() const;

  auto operator<=>(const Version&) const = default;
};

}  // namespace hunch::runtime
