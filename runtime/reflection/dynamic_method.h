#pragma once

#include "runtime/reflection/handles.h"

namespace hunch::runtime {

// The System.Resolver behind a method whose kind is Dynamic.
Object* managed_resolver_of(Method* method);

}  // namespace hunch::runtime
