#pragma once

#include <vector>

#include "runtime/natives/native.h"

namespace hunch::vm {
class Method;
}

namespace hunch::runtime {

std::vector<NativeList> all_natives(uint16_t major_version);

// Whether the C convention carries the arguments and the result between the two. A native may ignore all of its
// arguments, and its result may be wider than the method's.
bool fits(const Native& native, vm::Method* method);

// The C++ function that implements or replaces `method`, a method of CoreLib, or null if there is none. Any thread.
// Patch releases change natives, so this fails with NotImplemented if the one of that name does not fit.
const Native* find_native(vm::Method* method);
const Native* find_native_by_name(vm::Method* method);  // Whether it fits or not.

}  // namespace hunch::runtime
