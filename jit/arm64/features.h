#pragma once

#include <cstdint>

namespace hunch::jit::arm64 {

// What a processor may have beyond the base architecture.
enum class Feature : uint8_t {
  Atomics,  // The Large System Extensions, which make each atomic operation one instruction.
  Aes,
  Crc32,
  Dp,
  Rdm,
  Sha1,
  Sha256,
  Sha3,
  Sm4,
};

// .NET's names for them, in its classes and its settings.
constexpr const char* feature_names[] = {"Atomics", "Aes", "Crc32", "Dp", "Rdm", "Sha1", "Sha256", "Sha3", "Sm4"};

// Whether this one has it, and no DOTNET_Enable... variable hides it.
bool has_feature(Feature feature);

}  // namespace hunch::jit::arm64
