#pragma once

namespace hunch::vm {

class Thread;

// Prints on stderr what the calling thread is compiling, and its managed frames with repeats folded. `context` is a
// signal handler's, or null to start from the caller. The thread may be anywhere at all, and need not be attached.
//
// It allocates nothing from malloc, which may be what failed.
void print_crash_stack(const void* context);

// The same for another thread, which waits in the signal handler that received `context`.
void print_frozen_stack(const Thread& thread, const void* context);

}  // namespace hunch::vm
