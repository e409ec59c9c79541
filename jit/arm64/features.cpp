#include "jit/arm64/features.h"

#include <sys/auxv.h>

#include <string>

#include "base/os_processor.h"
#include "jit/codegen/relocation.h"

namespace hunch::jit {
namespace {

uint32_t detect_features() {
  // Linux's bits, in the order of Feature. The class Aes also multiplies polynomials, which has a bit of its own.
  constexpr uint64_t capabilities[] = {1 << 8, 1 << 3 | 1 << 4, 1 << 7,  1 << 20, 1 << 12,
                                       1 << 5, 1 << 6,          1 << 17, 1 << 19};
  static_assert(std::size(capabilities) == std::size(arm64::feature_names));
  if (os::instruction_limits().level == os::InstructionLevel::None) return 0;
  uint32_t features = 0;
  for (size_t i = 0; i < std::size(capabilities); i++) {
    const bool is_present = (getauxval(AT_HWCAP) & capabilities[i]) == capabilities[i];
    if (is_present && os::is_instruction_set_enabled((std::string("Arm64") + arm64::feature_names[i]).c_str()))
      features |= 1 << i;
  }
  return features;
}

}  // namespace

uint32_t processor_features() {
  static const uint32_t features = detect_features();
  return features;
}

bool arm64::has_feature(Feature feature) { return (processor_features() >> static_cast<int>(feature) & 1) != 0; }

}  // namespace hunch::jit
