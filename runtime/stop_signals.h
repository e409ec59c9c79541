#pragma once

namespace hunch::runtime {

// When SIGINT or SIGTERM is about to end the process, calls `last_words` on a thread of its own first. A signal that
// the program cancels does not count. Call this once, before the class library installs its handlers.
void before_stop_signal(void (*last_words)());

}  // namespace hunch::runtime
