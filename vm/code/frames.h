#pragma once

#include <cstdint>

#include "base/function_ref.h"

namespace hunch::gc {
class RootVisitor;
}

namespace hunch::vm {

class Method;
class Thread;

// Where a thread last left managed code. Machine code writes it before each call into C++ or native code.
struct ExitFrame {
  uintptr_t frame_pointer;  // 0 if the thread has no managed frames.
  uintptr_t return_address;
  uintptr_t* registers;  // The general registers by number, or null if the frame keeps nothing in them.
};

// A call from C++ into managed code. It links the frames on either side of the C++ ones.
struct EntryFrame {
  ExitFrame previous_exit;
  EntryFrame* previous;
  bool catches;  // If not, an exception that gets this far is unhandled.
};

// A call that waits in the compile stub. Until the callee has a frame, nothing else describes its arguments.
struct WaitingCall {
  Method* callee;
  uintptr_t* registers;
  WaitingCall* previous;
};

// How the pending exception is to be thrown.
enum class ThrowMode : uint8_t {
  Continue,  // It keeps the stack trace that it has.
  Fresh,
  Resume,  // The first pass is done, and chose `unwind_target`.
};

// The part of a thread that records its managed stack. It starts zeroed.
struct StackState {
  ExitFrame exit;
  EntryFrame* entry;  // The newest.
  WaitingCall* waiting_call;
  uint64_t unwind_target;    // Handed to a landing pad: the handler that the first pass chose.
  const void* runtime_stub;  // Here, so that machine code needs no relocation to reach it.
  uint64_t helper_arguments[3];
  ThrowMode throw_mode;
  bool next_entry_is_outermost;  // See invoke.h.
};

// Reports every reference and byref in the managed frames of `thread`, which is stopped or is the caller.
void visit_stack_roots(Thread& thread, gc::RootVisitor& visitor);

// One method activation as the program sees it: inlined methods count, the runtime's stubs do not.
struct LogicalFrame {
  Method* method;
  uint32_t il_offset;
  uint32_t code_offset;  // In the machine code, which is that of its caller if it was inlined.
};

// Visits the calling thread's activations, newest first, until `visit` returns false.
void for_each_logical_frame(FunctionRef<bool(const LogicalFrame&)> visit);

}  // namespace hunch::vm
