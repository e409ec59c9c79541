#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hunch::runtime::inspection {

// A word of a C# expression.
struct Token {
  enum class Kind : uint8_t { Name, Number, Text, Character, Symbol, End };

  Kind kind;
  std::string spelling;       // A name has lost its @.
  std::u16string characters;  // Of a text or a character, with their escapes undone.
};

// The last is an End. Throws an Error.
std::vector<Token> split_into_tokens(std::string_view source);

}  // namespace hunch::runtime::inspection
