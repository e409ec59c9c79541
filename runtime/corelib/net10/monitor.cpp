#include "vm/managed_threads/monitor.h"

#include "runtime/corelib/net10/natives.h"
#include "runtime/natives/qcall.h"
#include "vm/contract/values.h"

namespace hunch::runtime::net10 {
namespace {

namespace contract = vm::contract::net10;

using vm::Deadline;
using vm::MonitorTable;

enum class Entry : int32_t {
  Entered = contract::monitor_entered,
  UseSlowPath = contract::monitor_enters_slowly,
};
enum class Exit : int32_t {
  Done = contract::monitor_exited,
  UseSlowPath = contract::monitor_exits_slowly,
};

MonitorTable& monitors() { return *this_world().monitors; }

Entry try_enter_at_once(vm::Object* object, int32_t /*timeout*/) {
  return MonitorTable::try_enter(object) ? Entry::Entered : Entry::UseSlowPath;
}

Exit try_exit(vm::Object* object) { return MonitorTable::try_exit(object) ? Exit::Done : Exit::UseSlowPath; }

void enter(ObjectHandleOnStack object) { monitors().enter(object.get(), Deadline::never()); }

Bool32 enter_within(ObjectHandleOnStack object, int32_t milliseconds) {
  return monitors().enter(object.get(), Deadline::after_milliseconds(milliseconds));
}

void exit_or_fail(ObjectHandleOnStack object, Exit /*reason*/) { monitors().exit(object.get()); }

Bool32 wait_for_pulse(ObjectHandleOnStack object, int32_t milliseconds) {
  return monitors().wait(object.get(), Deadline::after_milliseconds(milliseconds));
}

void pulse(ObjectHandleOnStack object) { monitors().pulse(object.get(), false); }
void pulse_all(ObjectHandleOnStack object) { monitors().pulse(object.get(), true); }
int64_t contention_count() { return monitors().contention_count(); }

}  // namespace

NativeList monitor_natives() {
  static const Native natives[] = {
      native<enter>("Monitor_Enter_Slowpath"),
      native<exit_or_fail>("Monitor_Exit_Slowpath"),
      leaf<contention_count>("Monitor_GetLockContentionCount"),
      native<pulse>("Monitor_Pulse"),
      native<pulse_all>("Monitor_PulseAll"),
      native<enter_within>("Monitor_TryEnter_Slowpath"),
      native<wait_for_pulse>("Monitor_Wait"),
      leaf<try_exit>("System.Threading.Monitor::Exit_FastPath"),
      leaf<MonitorTable::is_entered>("System.Threading.Monitor::IsEnteredNative"),
      leaf<MonitorTable::try_enter>("System.Threading.Monitor::TryEnter_FastPath"),
      leaf<try_enter_at_once>("System.Threading.Monitor::TryEnter_FastPath_WithTimeout"),
  };
  return natives;
}

}  // namespace hunch::runtime::net10
