#pragma once

#include <cstdint>
#include <span>

namespace hunch::os {

// Makes machine code that was just written safe to run on every core. `code` is at its executable address.
void publish_code(std::span<uint8_t> code);

}  // namespace hunch::os
