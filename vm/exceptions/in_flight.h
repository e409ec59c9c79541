#pragma once

// Whether the calling thread is in the middle of an exception: dispatching one, or in a handler that one led to.
//
// A catch or a filter shows in its frame's IL offset. So does a finally, but not why it runs, so the unwinder notes
// each one that it enters.
namespace hunch::vm {

class FrameWalker;
class Thread;
struct CodeRegion;

bool is_exception_in_flight();

// The unwinder is about to enter the handler of `region` in `frame`, or to leave managed code if there is none.
void note_landing(Thread& thread, const FrameWalker& frame, const CodeRegion* region);

// The finally that it entered last has run to its end.
void note_end_of_finally(Thread& thread);

}  // namespace hunch::vm
