#pragma once

#include <string>
#include <string_view>

namespace hunch {

// Ill-formed input becomes U+FFFD.
std::u16string to_utf16(std::string_view utf8);
std::string to_utf8(std::u16string_view utf16);

// Removes the start of `text` and the `separator` after it, or all of it if there is none. Returns that start.
std::string_view take_until(std::string_view& text, char separator);

// Changes only ASCII letters.
std::string in_lower_case(std::string text);

// By Unicode's simple mappings, whatever the process's locale.
std::string in_upper_case(std::string_view utf8);

}  // namespace hunch
