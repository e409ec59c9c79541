#pragma once

// `runtime_identifier` is .NET's name for this platform. `pause_processor` waits for a few tens of nanoseconds at most,
// as one turn of a spin loop. On x64, vectors are used only with AVX2 and FMA.
namespace hunch::os {

#if defined(__x86_64__)
constexpr const char* runtime_identifier = "linux-x64";
inline void pause_processor() { __builtin_ia32_pause(); }
inline unsigned widest_vector_in_bytes() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? 32 : 0;
}
#elif defined(__aarch64__)
constexpr const char* runtime_identifier = "linux-arm64";
inline void pause_processor() { asm volatile("yield"); }
inline unsigned widest_vector_in_bytes() { return 16; }
#endif

}  // namespace hunch::os
