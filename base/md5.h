#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace hunch {

// The digest of RFC 1321, for the formats that call for it. It is no protection against forgery.
std::array<uint8_t, 16> md5(std::string message);

}  // namespace hunch
