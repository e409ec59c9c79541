#include "base/text.h"

#include <utf8cpp/utf8.h>

#include <clocale>
#include <cwctype>

namespace hunch {

std::u16string to_utf16(std::string_view utf8) { return utf8::utf8to16(utf8::replace_invalid(utf8)); }

std::string to_utf8(std::u16string_view utf16) {
  // .NET strings may hold lone surrogates, which the library refuses.
  std::u16string paired(utf16);
  for (size_t i = 0; i < paired.size(); i++) {
    const bool pair = (paired[i] & 0xFC00) == 0xD800 && (paired[i + 1] & 0xFC00) == 0xDC00;
    if (pair) {
      i++;
    } else if ((paired[i] & 0xF800) == 0xD800) {
      paired[i] = 0xFFFD;
    }
  }
  return utf8::utf16to8(paired);
}

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view start = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(start.size() + 1, text.size()));
  return start;
}

std::string in_lower_case(std::string text) {
  for (char& c : text) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return text;
}

std::string in_upper_case(std::string_view utf8) {
  static locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (!unicode) return std::string(utf8);
  std::u32string letters = utf8::utf8to32(utf8::replace_invalid(utf8));
  for (char32_t& letter : letters) letter = towupper_l(letter, unicode);
  return utf8::utf32to8(letters);
}

}  // namespace hunch
