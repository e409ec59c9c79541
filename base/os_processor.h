#pragma once

#include <algorithm>
#include <cstdint>

#include "base/architecture.h"

namespace hunch::os {

// What DOTNET_EnableHWIntrinsic and its relatives let a program see of the processor.
struct InstructionLimits {
  InstructionLevel level;
  bool allows_aes;
  uint8_t accelerated_in_bytes;  // The widest vector that may say IsHardwareAccelerated.
  uint8_t variable_in_bytes;     // The most for Vector<T>.
};

const InstructionLimits& instruction_limits();

// Whether DOTNET_Enable`name` leaves it on.
bool is_instruction_set_enabled(const char* name);

inline unsigned variable_vector_in_bytes() {
  return std::min<unsigned>(widest_vector_in_bytes(), instruction_limits().variable_in_bytes);
}

}  // namespace hunch::os
