#pragma once

// Managed exceptions are dispatched in two passes over the frame chain. The first finds the handler, running filters
// on top of the stack. The second jumps to the nearest landing pad that has work to do: a finally's, or the handler's.
// A finally is ordinary code, which ends by resuming the second pass with the target that its pad was given. So no
// state outlives a jump, and an exception inside a finally needs no special care.
//
// Neither pass goes beyond a call from C++: that call returns, and the exception stays pending.
namespace hunch::vm {

// Throws the current thread's pending exception from its exit frame. Returns the address to continue at, having
// rewritten the exit's saved registers for it.
const void* unwind() noexcept;

}  // namespace hunch::vm
