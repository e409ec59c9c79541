#pragma once

#include <cstdint>

#include "base/function_ref.h"

// FrameWalker starts from an exit record and insists on a safepoint at every step. A thread that has crashed or been
// interrupted may have neither, so these walks check each frame pointer and make do with what they find. They take no
// lock and allocate nothing.
namespace hunch::vm {

class Thread;
struct Code;

// Gets each frame that a stack trace would show, newest first, until it returns false. `address` is a return address,
// or one past the first byte of an interrupted instruction.
using LooseVisitor = FunctionRef<bool(const Code& code, uintptr_t address)>;

// Where the thread's records may lead.
enum class Reach : bool {
  AnyStack,  // To a host's fibers too.
  OwnStack,  // They may be half written or changing, so nothing outside the thread's own stack is read.
};

// The calling thread's, from the context that its signal handler received, or from here if that is null.
void walk_from_context(const Thread& thread, const void* context, Reach reach, LooseVisitor visit);

// From where the thread last left managed code.
void walk_from_exit(const Thread& thread, Reach reach, LooseVisitor visit);

}  // namespace hunch::vm
