#pragma once

#include <cstdint>
#include <string_view>

namespace hunch::runtime {

// What a Win32 error means, for each that .NET explains on Linux. Empty for any other.
std::string_view describe_win32_error(uint16_t error);

}  // namespace hunch::runtime
