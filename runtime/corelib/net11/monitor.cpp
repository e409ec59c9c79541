// CoreLib implements Monitor itself, with a Lock for each object that is contended or waited on. These replace all of
// that with the runtime's monitors, which never inflate and whose waits an abort can end.

#include "vm/managed_threads/monitor.h"

#include "runtime/corelib/net11/natives.h"
#include "runtime/reflection/handles.h"
#include "vm/execution/invoke.h"

namespace hunch::runtime::net11 {
namespace {

using vm::Deadline;
using vm::MonitorTable;

MonitorTable& monitors() { return *this_world().monitors; }

Object* require(Object* object) {
  if (object == nullptr) vm::fail(FailureKind::ArgumentNull, {}, "obj");
  return object;
}

void enter(Object* object) {
  if (!MonitorTable::try_enter(require(object))) monitors().enter(object, Deadline::never());
}

bool enter_within(Object* object, int32_t milliseconds) {
  return MonitorTable::try_enter(require(object)) ||
         monitors().enter(object, Deadline::after_milliseconds(milliseconds));
}

void exit_or_fail(Object* object) {
  if (MonitorTable::try_exit(require(object))) return;
  if (!MonitorTable::is_entered(object))
    vm::fail(FailureKind::SynchronizationLock, "The calling thread does not hold the lock.");
  monitors().exit(object);
}

bool is_entered(Object* object) { return MonitorTable::is_entered(require(object)); }

void refuse_timeout(int32_t milliseconds) {
  vm::World& world = this_world();
  Method* check = world.find_core_type("System", "ArgumentOutOfRangeException")->find_method("ThrowIfLessThan");
  check = check->instantiate(world.core_type(CoreType::Int32));
  vm::call(check, milliseconds, -1, vm::new_string("millisecondsTimeout"));
}

bool wait_for_pulse(Object* object, int32_t milliseconds) {
  require(object);
  if (milliseconds < -1) refuse_timeout(milliseconds);
  return monitors().wait(object, Deadline::after_milliseconds(milliseconds));
}

void pulse(Object* object) { monitors().pulse(require(object), false); }
void pulse_all(Object* object) { monitors().pulse(require(object), true); }

int64_t contention_count() {
  Method* of_locks = this_world().find_core_type("System.Threading", "Lock")->find_method("get_ContentionCount");
  return monitors().contention_count() + vm::call<int64_t>(of_locks);
}

}  // namespace

NativeList monitor_natives() {
  static const Native natives[] = {
      native<contention_count>("System.Threading.Monitor::get_LockContentionCount"),
      native<pulse>("System.Threading.Monitor::Pulse"),
      native<pulse_all>("System.Threading.Monitor::PulseAll"),
      native<wait_for_pulse>("System.Threading.Monitor::Wait(object, int)"),
      native<enter>("System.Threading.ObjectHeader::AcquireThinLock"),
      native<is_entered>("System.Threading.ObjectHeader::IsAcquired"),
      native<exit_or_fail>("System.Threading.ObjectHeader::Release"),
      native<enter_within>("System.Threading.ObjectHeader::TryAcquireThinLock"),
  };
  return natives;
}

}  // namespace hunch::runtime::net11
