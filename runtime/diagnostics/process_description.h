#pragma once

#include <string>
#include <string_view>

// This process, in the words that .NET's tools expect.
namespace hunch::runtime {

inline constexpr std::string_view system_name = "Linux";

// The executable's full path and the arguments, with spaces between.
std::string command_line_text();

}  // namespace hunch::runtime
