#pragma once

#include "base/function_ref.h"
#include "vm/metadata/token.h"

namespace hunch::vm {
class Method;
}  // namespace hunch::vm

namespace hunch::runtime {

// Visits each TypeRef that the method's IL and locals name, at any depth of a signature, and perhaps more than once.
// Loads nothing. Throws a Failure for malformed metadata.
void for_each_type_reference(vm::Method* method, FunctionRef<void(vm::Token)> visit);

}  // namespace hunch::runtime
