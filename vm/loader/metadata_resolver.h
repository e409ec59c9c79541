#pragma once

#include "vm/loader/token_resolver.h"

namespace hunch::vm {

// The resolver of a method that a module defines. It lives in the method's context.
TokenResolver* make_metadata_resolver(Method* method);

}  // namespace hunch::vm
