#pragma once

#include <string>

#include "vm/threads/abort_request.h"

// An abort takes a thread out of managed code against the program's will. Only a contained world has them, and
// a debugger's evaluations.
//
// Any thread may *request* one. That wakes the target from its waits and sends all its polls down their slow path.
// The class library is not written to be stopped between any two statements, so for a while the request is held back
// at the library's polls, in the hope of one in the script. Then the thread starts *unwinding*. It does so at once if
// it throws or waits.
//
// While it unwinds, no catch or filter of the script's is consulted, and every new exception just carries the abort on.
// Finally blocks do run, so that locks are released, but each has a budget of polls, and all share one deadline. C++
// code sees an ordinary PendingException. If it or some native code swallows that, the next poll throws again.
//
// A *stop* is an abort that ends where one context's code does: see stopped_code.h.
namespace hunch::vm {

bool is_in_class_library(const Method* method);

// The rest are about the calling thread.
std::string describe_abort();

// Whether there is an abort. A stop lapses here if the thread has left the context's code by itself. Managed mode.
bool is_aborting();

// The slow path of a poll in machine code. It may leave an exception pending.
void answer_poll();

// Throws PendingException if there is an abort. Managed mode.
void throw_if_aborting();

// Likewise, and there is one if the thread is in that context's code and is barred from it, but has met no poll.
void throw_if_barred(const LoadContext& context);

// Starts or resumes unwinding, and makes the abort's exception pending.
void raise_abort();

// In a call from the host, aborts that call. A script's own thread has no call to fail, so it gets a
// StackOverflowException, which it may catch. Either is left pending.
void raise_stack_overflow();

// Whether a finally block may still run. If so, it has a fresh budget.
bool admit_finally();

// The abort is leaving managed code for its C++ caller.
void exhaust_abort_budget();

// Lets a thread that is being shut down run some more code, on the terms of a finally block.
void renew_abort_grace();

}  // namespace hunch::vm
