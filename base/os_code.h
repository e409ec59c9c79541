#pragma once

#include <cstdint>
#include <span>

namespace hunch::os {

// Makes machine code that was just written safe to run on every core. `code` is at its executable address.
void publish_code(std::span<uint8_t> code);

// Has every running thread of the process execute a full memory barrier. Returns false if the system refuses.
[[nodiscard]] bool flush_all_processors();

// Registers for the kinds of membarrier that these two use. That is instant while the process has one
// thread, and takes many milliseconds afterwards.
void register_for_barriers();

}  // namespace hunch::os
