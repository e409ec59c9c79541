#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "vm/frames/frames.h"
#include "vm/objects/root.h"

namespace hunch::vm {

struct TraceFrame : LogicalFrame {
  bool ends_foreign_trace;  // "--- End of stack trace from previous location ---" follows it.
};

// Stores in `exception` the frames from the throw to the handler's own, newest first. They replace the trace it had,
// unless this is a rethrow or ExceptionDispatchInfo's throw: then they are appended. A rethrow's first frame is
// dropped if the trace already ends in that method. Does nothing for an object that is not an Exception.
//
// May collect. Runs no managed code and never throws.
void record_stack_trace(Root<Object>& exception, std::span<const LogicalFrame> frames, bool is_rethrow);

// Appends the frame of a suspended method that the exception passes through. Like the above, it never throws.
void extend_stack_trace(Root<Object>& exception, const LogicalFrame& frame);

// Lets an exception that the runtime throws more than once start afresh.
void forget_stack_trace(Object* exception);

// An exception's `_stackTrace`. Another thread may be throwing it just now, as with that of a failed class constructor.
Object* stored_stack_trace(Object* exception);

// The frames in the value of an exception's `_stackTrace`, which may be null.
std::vector<TraceFrame> read_stack_trace(Object* trace);

}  // namespace hunch::vm
