#include "vm/loader/debugger.h"

#include "base/text.h"
#include "runtime/corelib/core_natives.h"
#include "runtime/natives/qcall.h"

namespace hunch::runtime {
namespace {

Bool32 is_attached() { return this_world().debugger != nullptr ? 1 : 0; }
void ignore() {}

void break_here() {
  if (vm::Debugger* debugger = this_world().debugger) debugger->break_here();
}

void log(int32_t /*level*/, const char16_t* /*category*/, const char16_t* message) {
  if (vm::Debugger* debugger = this_world().debugger; debugger && message) debugger->log(to_utf8(message));
}

}  // namespace

NativeList debugger_natives() {
  static const Native natives[] = {
      native<break_here>("DebugDebugger_Break"),
      leaf<ignore>("DebugDebugger_CustomNotification"),
      leaf<is_attached>("DebugDebugger_IsLoggingHelper"),
      leaf<is_attached>("DebugDebugger_IsManagedDebuggerAttached"),
      leaf<is_attached>("DebugDebugger_Launch"),  // Linux has no debugger to start.
      native<log>("DebugDebugger_Log"),
  };
  return natives;
}

}  // namespace hunch::runtime
