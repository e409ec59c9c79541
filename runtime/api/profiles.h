#pragma once

#include "runtime/include/hunch.h"

namespace hunch::runtime::api {

// Whether the options name a profile to start from. One that is there and cannot be used is logged.
bool is_usable_profile(const HunchOptions& options);

}  // namespace hunch::runtime::api
