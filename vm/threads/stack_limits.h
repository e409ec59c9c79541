#pragma once

#include "base/function_ref.h"

// How a contained world keeps its threads from the ends of their stacks. Elsewhere an overflow ends the process.
//
//   stack_high ... managed code ... stack_limit ... handling an overflow ... stack_floor ... C++ only ... stack_low
//
// Every method that could recurse polls, and a poll compares the stack pointer with the limit, so the check is free.
// A frame of a page or more and a stackalloc are checked against the floor before they are made. Natives and host
// functions run in what is left. The compiler needs more than that, so it moves to a spare stack.
namespace hunch::vm {

class Thread;

// Thrown in either mode by C++ code that has reached the floor.
struct StackExhausted {};

// Sets the limit and the floor from the bounds of the stack that the thread is on.
void set_stack_limits(Thread& thread);

// The rest are about the calling thread.
bool is_past_stack_limit();

// RuntimeHelpers.TryEnsureSufficientExecutionStack.
bool has_sufficient_stack();

// Requests the abort of a call from the host, if the thread is in one.
void note_overflow(Thread& thread);

// For C++ code that recurses: throws StackExhausted below the floor. The thread need not be attached.
void require_stack();

// Calls `function` with hundreds of kilobytes of stack, or throws StackExhausted. The thread need not be attached.
void with_ample_stack(FunctionRef<void()> function);

// A host may call from a stack of its own making, such as a fiber's. Its bounds are unknown, so it goes unchecked
// until the call ends.
void notice_foreign_stack();
void forget_foreign_stack();

}  // namespace hunch::vm
