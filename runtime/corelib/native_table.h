#pragma once

#include <vector>

#include "runtime/corelib/native.h"

namespace hunch::vm {
class Method;
}

namespace hunch::runtime {

std::vector<NativeList> all_natives();

// The C++ function that implements or replaces `method`, a method of CoreLib, or null if there is none. Any thread.
const Native* find_native(vm::Method* method);

}  // namespace hunch::runtime
