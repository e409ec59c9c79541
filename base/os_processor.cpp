#include "base/os_processor.h"

#include "base/os_limits.h"

namespace hunch::os {
namespace {

// A width under 128 bits means none.
uint8_t narrowed(uint8_t width_in_bytes, const char* variable) {
  const unsigned long bits = dotnet_variable(variable, 10).value_or(0);
  return bits >= 128 && bits < 256 ? 16 : width_in_bytes;
}

InstructionLimits read_limits() {
  const InstructionLevel level =
      is_instruction_set_enabled("HWIntrinsic") ? allowed_instruction_level() : InstructionLevel::None;
  const uint8_t preferred = narrowed(level == InstructionLevel::All ? 32 : 16, "PreferredVectorBitWidth");
  return {level, is_instruction_set_enabled("AES"), level == InstructionLevel::None ? uint8_t{0} : preferred,
          narrowed(preferred, "MaxVectorTBitWidth")};
}

}  // namespace

bool is_instruction_set_enabled(const char* name) { return dotnet_variable(std::string("Enable") + name, 16) != 0U; }

const InstructionLimits& instruction_limits() {
  static const InstructionLimits limits = read_limits();
  return limits;
}

}  // namespace hunch::os
