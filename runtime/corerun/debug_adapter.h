#pragma once

namespace hunch::runtime {

// Speaks the Debug Adapter Protocol on stdin and stdout, and returns the exit code. The debugger itself is in the
// process that it launches or attaches to, so this relays, and tells of what that process writes and how it ends.
int run_debug_adapter();

}  // namespace hunch::runtime
