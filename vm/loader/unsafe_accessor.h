#pragma once

#include "vm/loader/token_resolver.h"

// An [UnsafeAccessor] method is `extern`, and reaches a member of another type whatever its visibility. We give it
// IL that passes its arguments on to that member, so the JIT compiles and inlines it like any other method.
namespace hunch::vm {

bool is_unsafe_accessor(const Method* method);

// Its `load_body` finds the member, and throws MissingMethod or MissingField if there is none.
TokenResolver* make_unsafe_accessor(Method* method);

}  // namespace hunch::vm
