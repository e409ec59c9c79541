// Hunch has no interface for managed debuggers, so these do what they do in .NET when none is attached.

#include "runtime/corelib/core_natives.h"
#include "runtime/natives/qcall.h"

namespace hunch::runtime {
namespace {

Bool32 answer_no() { return 0; }
void ignore() {}

}  // namespace

NativeList debugger_natives() {
  static const Native natives[] = {
      leaf<ignore>("DebugDebugger_Break"),
      leaf<ignore>("DebugDebugger_CustomNotification"),
      leaf<answer_no>("DebugDebugger_IsLoggingHelper"),
      leaf<answer_no>("DebugDebugger_IsManagedDebuggerAttached"),
      leaf<answer_no>("DebugDebugger_Launch"),
      leaf<ignore>("DebugDebugger_Log"),
  };
  return natives;
}

}  // namespace hunch::runtime
