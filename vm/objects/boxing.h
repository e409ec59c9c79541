#pragma once

#include "vm/objects/object.h"

namespace hunch::vm {

// IL's `box`: a Nullable<T> becomes null or a boxed T, and a reference stays itself. `value` is the address of the
// value and may point into the heap. If it points outside, the references in it are rooted for the call.
Object* box(Type* type, const void* value);

// IL's `unbox` for a value type other than Nullable: the address of the value in the box. An enum and its underlying
// type stand for each other. Fails with NullReference or InvalidCast.
void* unbox(Type* type, Object* object);

// IL's `unbox.any` for any value type, Nullable included. `destination` may be anywhere. Does not collect.
void unbox_into(Type* type, Object* object, void* destination);

// Fails with InvalidCast, in .NET's words.
[[noreturn]] void fail_cast(Type* from, Type* to);

}  // namespace hunch::vm
