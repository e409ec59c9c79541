#pragma once

#include <cstdint>
#include <span>

namespace hunch::os {

// Makes machine code that was just written safe to run on every core. `code` is at its executable address.
void publish_code(std::span<uint8_t> code);

// Registers for the kinds of membarrier that this and the collector use. That is instant while the process has one
// thread, and takes many milliseconds afterwards.
void register_for_barriers();

}  // namespace hunch::os
