#pragma once

#include <cstdint>

// On .NET some instructions throw from a helper in CoreLib. The text of a stack trace hides it, but
// Exception.TargetSite, Exception.Source and the first StackFrame name it, so our traces begin with it too.
namespace hunch::vm {

enum class ThrowSite : uint8_t { Cast, Unbox, ArrayStore, BoundsCheck, Overflow, ClassConstructor };

// Does nothing if the pending exception has a trace already, as it does when the program's own code threw it.
void begin_pending_trace_at(ThrowSite site);

}  // namespace hunch::vm
