#pragma once

#include <memory>

#include "vm/managed_threads/managed_thread.h"

// A SynchronizationContext may ask to do its thread's waiting, as a UI framework does to handle messages meanwhile.
// CoreLib sees to that for a WaitHandle. These are for the runtime's own waits. Managed mode.
namespace hunch::vm {

// Whether the calling thread has such a context.
bool wants_notice_of_waits();

// Has that context wait for `event`, and returns whether it says that the event was set. Throws what it throws.
bool wait_with_notice(const std::shared_ptr<Waitable>& event, Deadline deadline);

}  // namespace hunch::vm
