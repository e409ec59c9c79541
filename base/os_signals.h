#pragma once

#include <cstdint>
#include <string_view>

// The registers of an interrupted thread, given the context that its signal handler received.
namespace hunch::os {

uintptr_t interrupted_address(const void* context);
uintptr_t interrupted_frame_pointer(const void* context);
uintptr_t interrupted_stack_pointer(const void* context);

// The thread is at the first instruction of a function.
uintptr_t interrupted_return_address(const void* context);

// Makes the thread resume as if it had called `function`, with `scratch` in r11 or x16.
void divert_to_call(void* context, const void* function, uintptr_t return_address, uint64_t scratch);

// If the signal has made a system call fail with EINTR, makes that ECANCELED.
void cancel_interrupted_system_call(void* context);

struct ImageOffset {
  std::string_view file;  // Without its folder. "?" if the address is in none.
  uintptr_t offset;
};
ImageOffset find_image(uintptr_t address);

}  // namespace hunch::os
