#pragma once

#include "jit/values/body_builder.h"

namespace hunch::jit {

// For a method that has a vm::AsyncRole. Makes up its body, or returns false if it has IL to import.
bool build_async_adapter(BodyBuilder& builder);

}  // namespace hunch::jit
