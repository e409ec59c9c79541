#pragma once

#include "vm/execution/host.h"
#include "vm/interop/callbacks.h"
#include "vm/interop/com_classes.h"
#include "vm/interop/native_layout.h"
#include "vm/interop/native_signature.h"
#include "vm/objects/declared_types.h"

// What the marshaller may ask: the native form of each value, and how calls cross to and from C.
namespace hunch::vm {

// Requires is_host_function().
Host& host_of(World& world);

// What machine code calls around a P/Invoke. The first two are leaves.
void clear_errno();
void save_errno();
const void* pinvoke_binder();  // void(Method* pinvoke, const void** cell), which stores its C function.

}  // namespace hunch::vm
