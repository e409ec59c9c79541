#pragma once

#include <algorithm>
#include <cstdint>

// `runtime_identifier` is .NET's name for this platform. `pause_processor` waits for a few tens of nanoseconds at most,
// as one turn of a spin loop. On x64, vectors are used only with AVX2 and FMA.
namespace hunch::os {

enum class InstructionLevel : uint8_t { None, Sse2, Sse42, Avx, All };

// What DOTNET_EnableHWIntrinsic and its relatives let a program see of the processor.
struct InstructionLimits {
  InstructionLevel level;
  bool allows_aes;
  uint8_t accelerated_in_bytes;  // The widest vector that may say IsHardwareAccelerated.
  uint8_t variable_in_bytes;     // The most for Vector<T>.
};

const InstructionLimits& instruction_limits();

#if defined(__x86_64__)
constexpr const char* runtime_identifier = "linux-x64";
inline void pause_processor() { __builtin_ia32_pause(); }
inline unsigned widest_vector_in_bytes() {
  if (instruction_limits().level == InstructionLevel::None) return 0;
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? 32 : 0;
}
#elif defined(__aarch64__)
constexpr const char* runtime_identifier = "linux-arm64";
inline void pause_processor() { asm volatile("yield"); }
inline unsigned widest_vector_in_bytes() { return 16; }
#endif

inline unsigned variable_vector_in_bytes() {
  return std::min<unsigned>(widest_vector_in_bytes(), instruction_limits().variable_in_bytes);
}

}  // namespace hunch::os
