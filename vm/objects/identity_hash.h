#pragma once

#include <cstdint>

#include "vm/objects/object.h"

namespace hunch::vm {

// What RuntimeHelpers.GetHashCode returns: a positive number, chosen on first use and kept in the header. A leaf.
int32_t identity_hash(Object* object);

}  // namespace hunch::vm
