#pragma once

#include <cstdint>
#include <optional>

// Where a context's code lies on a stack. A stop is an abort (see abort.h) that unwinds only that code, and then turns
// into an ordinary exception, so that a thread of the pool survives it.
//
// The thread is stopped, or is the caller and in managed mode. The context is only compared.
namespace hunch::vm {

class LoadContext;
class Method;
class Thread;

// The newest of the context's own methods that the thread is running, or null. The class library's do not count.
Method* find_running_script(const Thread& thread, const LoadContext& context);

// The oldest frame that a stop gives up.
struct StopEdge {
  uintptr_t frame_pointer;
  // It resumes an async method. The pool does not expect that to throw, so it just returns, and its task never ends.
  bool returns_quietly;
};

// Nothing if the thread is not in the context's code.
std::optional<StopEdge> find_stop_edge(const Thread& thread, const LoadContext& context);

// Whether the calling thread, which is at a poll, could stop here and leave no work of the class library half done.
bool is_at_stopping_place(const LoadContext& context);

}  // namespace hunch::vm
