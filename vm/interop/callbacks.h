#pragma once

#include <cstdint>

namespace hunch::vm {

class Method;

// The argument registers of a call from native code. The results go back through the first of each kind.
struct CallbackFrame {
  uint64_t generals[8];
  uint64_t floats[8];
  uint64_t* stack_arguments;
  void* result_pointer;  // For a result that does not come back in registers.
};

bool is_unmanaged_callers_only(Method* method);

// A C function that calls the static `method`, from any thread. Each method has one.
const void* callback_address(Method* method);

// What that function calls. An exception that `method` does not catch is unhandled.
void run_callback(Method* method, CallbackFrame* frame) noexcept;

}  // namespace hunch::vm
