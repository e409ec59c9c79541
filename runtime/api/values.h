#pragma once

// Moving values between a HunchValue and managed memory. Any of these may collect.

#include <string>

#include "base/function_ref.h"
#include "runtime/api/boundary.h"

namespace hunch::runtime::api {

// Whether `value` can go into a variable of `type`. A bad handle in it is refused.
bool fits(const Call& call, vm::Type* type, const HunchValue& value);

// Refuses a value that does not. `place` gives the variable's name, for the message.
void check_fit(const Call& call, vm::Type* type, const HunchValue& value, FunctionRef<std::string()> place);

// The value fits. `address` may point into the heap.
void store(const Call& call, vm::Type* type, void* address, const HunchValue& value);
HunchValue load(const Call& call, vm::Type* type, void* address);

// The object on which a member of `owner` is used: null for a static member, and otherwise an instance of `owner`.
vm::Object* resolve_self(const Call& call, HunchObject* self, vm::Type* owner, bool is_static);

}  // namespace hunch::runtime::api
