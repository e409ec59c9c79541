#pragma once

namespace hunch::vm {

// Waits for a few tens of nanoseconds at most, as one turn of a spin loop.
inline void pause_processor() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#else
  asm volatile("yield");
#endif
}

}  // namespace hunch::vm
