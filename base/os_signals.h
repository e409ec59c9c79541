#pragma once

#include <cstdint>

// The registers of an interrupted thread, given the context that its signal handler received.
namespace hunch::os {

uintptr_t interrupted_address(const void* context);
uintptr_t interrupted_frame_pointer(const void* context);

// Makes the thread resume as if it had called `function`, with `scratch` in r11 or x17.
void divert_to_call(void* context, const void* function, uintptr_t return_address, uint64_t scratch);

// If the signal has made a system call fail with EINTR, makes that ECANCELED.
void cancel_interrupted_system_call(void* context);

}  // namespace hunch::os
