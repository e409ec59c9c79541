#pragma once

namespace hunch::vm {

// Gives the calling thread an alternate stack for signal handlers, so that they can run when its own has overflowed.
// A thread that has one already keeps it. The stack lasts as long as the thread.
void ensure_signal_stack();

// A thread inherits the signal mask of the one that started it, and a host's may block those that we depend on.
void unblock_runtime_signals();

}  // namespace hunch::vm
