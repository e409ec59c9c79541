#pragma once

#include "runtime/api/boundary.h"

namespace hunch::runtime::api {

// Refuses a context that is unloading. Nothing keeps the result loaded: root its anchor before anything collects.
vm::LoadContext& resolve_context(const Call& call, HunchContext* context);

}  // namespace hunch::runtime::api
