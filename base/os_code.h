#pragma once

#include "base/architecture.h"

namespace hunch::os {

// Has every running thread of the process execute a full memory barrier. Returns false if the system refuses.
[[nodiscard]] bool flush_all_processors();

// Likewise, and has each drop the instructions that it has fetched.
[[nodiscard]] bool synchronize_all_processors();

// Registers for the kinds of membarrier that these and publish_code use. That is instant while the process has one
// thread, and takes many milliseconds afterwards.
void register_for_barriers();

}  // namespace hunch::os
