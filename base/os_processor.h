#pragma once

// `runtime_identifier` is .NET's name for this platform. `pause_processor` waits for a few tens of nanoseconds at most,
// as one turn of a spin loop.
namespace hunch::os {

#if defined(__x86_64__)
constexpr const char* runtime_identifier = "linux-x64";
inline void pause_processor() { __builtin_ia32_pause(); }
#elif defined(__aarch64__)
constexpr const char* runtime_identifier = "linux-arm64";
inline void pause_processor() { asm volatile("yield"); }
#endif

}  // namespace hunch::os
