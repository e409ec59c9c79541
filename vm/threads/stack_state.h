#pragma once

#include <cstdint>

namespace hunch::vm {

class Method;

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
  // Every slow path names these two, so they come first, where x64 reaches them with a one-byte offset.
  const void* runtime_stub;  // Here, so that machine code needs no relocation to reach it.
  uint64_t helper_arguments[3];
  ExitFrame exit;
  EntryFrame* entry;  // The newest.
  WaitingCall* waiting_call;
  uint64_t unwind_target;  // Handed to a landing pad: the handler that the first pass chose.
  ThrowMode throw_mode;
  bool next_entry_is_outermost;  // See invoke.h.
};

}  // namespace hunch::vm
