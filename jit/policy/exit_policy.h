#pragma once

#include <cstdint>

namespace hunch::jit {

// Which paths that were never taken become side exits. The last two are for testing.
enum class ExitPolicy : uint8_t {
  None,
  Proven,    // Those that spoil the usual path, and that a long profile has not seen.
  Unproven,  // The same, on any profile.
  All,
};

}  // namespace hunch::jit
