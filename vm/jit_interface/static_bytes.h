#pragma once

#include <span>

#include "vm/jit_interface/assumptions.h"

namespace hunch::vm {

// What a readonly static holds, for good. Empty if its class is not initialised, or if it has references.
std::span<const uint8_t> readonly_static_bytes(Assumptions& assumptions, Field* field);

}  // namespace hunch::vm
