#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace hunch {

// No deflated data grows by more, so a larger claim is damage and need not be given memory.
constexpr size_t best_ratio_of_deflate = 1032;

// Unpacks deflated data that has no header, as DeflateStream writes it. Fails unless that fills `output` exactly.
bool inflate_exactly(std::span<const uint8_t> deflated, std::span<uint8_t> output);

}  // namespace hunch
