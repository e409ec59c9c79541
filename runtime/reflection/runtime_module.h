#pragma once

#include "runtime/natives/qcall.h"

namespace hunch::runtime {

// Module.GetTypes. Throws ReflectionTypeLoadException if any fails to load.
void list_types(QCallModule handle, ObjectHandleOnStack result);

}  // namespace hunch::runtime
