#pragma once

#include <cstdint>

namespace hunch {

// `alignment` is a power of two.
template <typename T>
constexpr T align_up(T value, uint64_t alignment) {
  return static_cast<T>((static_cast<uint64_t>(value) + alignment - 1) & ~(alignment - 1));
}

constexpr bool fits_int32(int64_t value) { return value == static_cast<int32_t>(value); }

}  // namespace hunch
