#pragma once

#include <cstdint>

#include "base/function_ref.h"
#include "vm/threads/stack_state.h"

namespace hunch::gc {
class RootVisitor;
}

namespace hunch::vm {

class Method;
class Thread;

// Reports what a thread keeps alive: its frames, the roots of its C++ code, and its thread statics. The thread is
// stopped or is the caller.
void visit_thread_roots(Thread& thread, gc::RootVisitor& visitor);

// One method activation as the program sees it: inlined methods count, the runtime's stubs do not.
struct LogicalFrame {
  Method* method;
  uint32_t il_offset;
  uint32_t code_offset;  // In the machine code, which is that of its caller if it was inlined.
};

// Visits the calling thread's activations, newest first, until `visit` returns false.
void for_each_logical_frame(FunctionRef<bool(const LogicalFrame&)> visit);

}  // namespace hunch::vm
