#pragma once

#include "base/function_ref.h"
#include "runtime/events/event.h"

namespace hunch::runtime {

class Tracing;

// What ends a trace: the names of the assemblies, and of each method that a stack has held. The thread is attached.
void run_down(Tracing& tracing, uint64_t keywords, FunctionRef<void(const EventType&, const Payload&)> write);

}  // namespace hunch::runtime
