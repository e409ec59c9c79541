#pragma once

namespace hunch::vm {

class Type;

// Throws a TypeLoad failure if a definition overrides what it may not, by name or through a MethodImpl row
// (ECMA-335 II.10.3), or if it is not abstract and leaves a method without an implementation.
void check_overrides(Type* definition);

}  // namespace hunch::vm
