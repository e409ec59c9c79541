#include "runtime/inspection/tokens.h"

#include <charconv>

#include "base/text.h"
#include "runtime/inspection/value.h"

namespace hunch::runtime::inspection {
namespace {

using enum Token::Kind;

constexpr std::string_view long_symbols[] = {"==", "!=", "<=", ">=", "&&", "||", "<<", ">>", "??", "=>", "++", "--"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_in_name(char c) {
  return is_digit(c) || c == '_' || c == '$' || (c & 0x80) != 0 || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

std::string take(std::string_view& source, size_t count) {
  std::string taken(source.substr(0, count));
  source.remove_prefix(taken.size());
  return taken;
}

std::string take_name(std::string_view& source) {
  size_t end = 0;
  while (end < source.size() && is_in_name(source[end])) end++;
  return take(source, end);
}

std::string take_number(std::string_view& source) {
  std::string number = take_name(source);
  const auto go_on_after = [&](std::string_view marks) {
    if (source.size() < 2 || marks.find(source[0]) == std::string_view::npos || !is_digit(source[1])) return;
    number += take(source, 1);
    number += take_name(source);
  };
  go_on_after(".");
  if ((number.back() | 0x20) == 'e' && number.find_first_of("xX") == std::string::npos) go_on_after("+-");
  std::erase(number, '_');
  return in_lower_case(number);
}

char16_t take_escape(std::string_view& source) {
  constexpr std::string_view letters = "0abefnrtv\\'\"";
  constexpr std::u16string_view meanings(u"\0\a\b\x1B\f\n\r\t\v\\'\"", letters.size());
  const std::string letter = take(source, 1);
  if (const size_t index = letters.find(letter); !letter.empty() && index != std::string_view::npos)
    return meanings[index];
  uint16_t code = 0;
  const std::string digits = take(source, 4);
  if (letter != "u" || std::from_chars(digits.data(), digits.data() + digits.size(), code, 16).ptr != digits.data() + 4)
    refuse("'\\{}' is not an escape", letter);
  return code;
}

std::u16string take_quoted(std::string_view& source, bool is_verbatim) {
  const std::string quote = take(source, 1);
  std::u16string characters;
  while (true) {
    characters += to_utf16(take(source, source.find_first_of(is_verbatim ? quote : quote + '\\')));
    if (source.empty()) refuse("a closing {} is missing", quote);
    if (take(source, 1) != quote) {
      characters += take_escape(source);
    } else if (is_verbatim && source.starts_with(quote)) {
      characters += to_utf16(take(source, 1));
    } else {
      return characters;
    }
  }
}

Token take_token(std::string_view& source) {
  if (source.starts_with("$\"")) refuse("interpolated strings cannot be evaluated");
  const bool is_verbatim = source.size() > 1 && source[0] == '@';
  if (is_verbatim) source.remove_prefix(1);
  if (source[0] == '"') return {Text, "a string", take_quoted(source, is_verbatim)};
  if (source[0] == '\'') return {Character, "a character", take_quoted(source, false)};
  if (is_digit(source[0]) || (source.size() > 1 && source[0] == '.' && is_digit(source[1])))
    return {Number, take_number(source)};
  if (is_in_name(source[0])) return {Name, take_name(source)};
  for (const std::string_view symbol : long_symbols) {
    if (source.starts_with(symbol)) return {Symbol, take(source, symbol.size())};
  }
  return {Symbol, take(source, 1)};
}

}  // namespace

std::vector<Token> split_into_tokens(std::string_view source) {
  std::vector<Token> tokens;
  while (take(source, source.find_first_not_of(" \t\r\n")), !source.empty()) tokens.push_back(take_token(source));
  tokens.push_back({End, "the end"});
  return tokens;
}

}  // namespace hunch::runtime::inspection
