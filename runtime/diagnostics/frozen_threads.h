#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <span>

namespace hunch::vm {
class Thread;
}

// The threads of a process that is dying. Everything here is safe in a signal handler.
namespace hunch::runtime {

struct FrozenThread {
  // From the interrupted instruction to the first frame that has no unwinding tables, as managed code has none.
  void unwind_natively();

  pid_t id;
  std::atomic<const void*> context;  // Its signal's. Null if it did not stop, as when it blocks signals.
  const vm::Thread* attached;        // Or null.
  uintptr_t thread_pointer;
  size_t native_depth;
  std::array<uintptr_t, 40> native_stack;
};

// Stops every other thread for good. The caller, whose signal brought `context`, comes first, and is not unwound.
// Call it once.
std::span<FrozenThread> freeze_threads(const void* context);

}  // namespace hunch::runtime
