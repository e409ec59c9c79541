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
  std::string preview;  // Such as "rc.2". Empty for a release.

  static std::optional<Version> parse(std::string_view text);
  std::string to_string() const;

  bool is_release() const { return preview.empty(); }
  bool has_minor_of(const Version& other) const { return major == other.major && minor == other.minor; }

  std::strong_ordering operator<=>(const Version& other) const;
  bool operator==(const Version&) const = default;
};

}  // namespace hunch::runtime
