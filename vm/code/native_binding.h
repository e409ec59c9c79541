#pragma once

namespace hunch::vm {

// The C++ function that stands for a method of CoreLib.
struct NativeBinding {
  const void* function;  // Null if there is none.
  bool is_leaf;
};

}  // namespace hunch::vm
