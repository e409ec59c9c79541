// Hunch has no EventPipe, so no session ever listens: there are no providers, and events go nowhere. An EventListener
// in the process still receives the events of managed sources.

#include <random>
#include <utility>

#include "runtime/corelib/core_natives.h"
#include "vm/threads/thread_details.h"

namespace hunch::runtime {
namespace {

using ActivityId = decltype(vm::ThreadDetails::activity_id);

enum class ActivityControl : uint32_t { Get = 1, Set, Create, GetAndSet, CreateAndSet };

uintptr_t nothing() { return 0; }

ActivityId new_activity_id() {
  ActivityId id;
  std::random_device random;
  for (uint8_t& byte : id) byte = static_cast<uint8_t>(random());
  return id;
}

int32_t control_activity_id(ActivityControl control, ActivityId* id) {
  ActivityId& current = vm::Thread::current().details().activity_id;
  switch (control) {
    case ActivityControl::Get: *id = current; return 0;
    case ActivityControl::Set: current = *id; return 0;
    case ActivityControl::Create: *id = new_activity_id(); return 0;
    case ActivityControl::GetAndSet: std::swap(*id, current); return 0;
    case ActivityControl::CreateAndSet: *id = std::exchange(current, new_activity_id()); return 0;
  }
  return 1;
}

}  // namespace

NativeList tracing_natives() {
  static const Native natives[] = {
      native<control_activity_id>("EventPipeInternal_EventActivityIdControl"),
      leaf<nothing>("EventPipeInternal_CreateProvider"),
      leaf<nothing>("EventPipeInternal_DefineEvent"),
      leaf<nothing>("EventPipeInternal_DeleteProvider"),
      leaf<nothing>("EventPipeInternal_Disable"),
      leaf<nothing>("EventPipeInternal_Enable"),
      leaf<nothing>("EventPipeInternal_GetNextEvent"),
      leaf<nothing>("EventPipeInternal_GetProvider"),
      leaf<nothing>("EventPipeInternal_GetSessionInfo"),
      leaf<nothing>("EventPipeInternal_SignalSession"),
      leaf<nothing>("EventPipeInternal_WaitForSessionSignal"),
      leaf<nothing>("EventPipeInternal_WriteEventData"),
      leaf<nothing>("EventSource_GetClrConfig"),
      leaf<nothing>("IsEventSourceLoggingEnabled"),
      leaf<nothing>("LogEventSource"),
      leaf<nothing>("NativeRuntimeEventSource_LogContentionLockCreated"),
      leaf<nothing>("NativeRuntimeEventSource_LogContentionStart"),
      leaf<nothing>("NativeRuntimeEventSource_LogContentionStop"),
      leaf<nothing>("NativeRuntimeEventSource_LogThreadPoolIODequeue"),
      leaf<nothing>("NativeRuntimeEventSource_LogThreadPoolIOEnqueue"),
      leaf<nothing>("NativeRuntimeEventSource_LogThreadPoolIOPack"),
      leaf<nothing>("NativeRuntimeEventSource_LogThreadPoolMinMaxThreads"),
      leaf<nothing>("NativeRuntimeEventSource_LogThreadPoolWorkerThreadAdjustmentAdjustment"),
      leaf<nothing>("NativeRuntimeEventSource_LogThreadPoolWorkerThreadAdjustmentSample"),
      leaf<nothing>("NativeRuntimeEventSource_LogThreadPoolWorkerThreadAdjustmentStats"),
      leaf<nothing>("NativeRuntimeEventSource_LogThreadPoolWorkerThreadStart"),
      leaf<nothing>("NativeRuntimeEventSource_LogThreadPoolWorkerThreadStop"),
      leaf<nothing>("NativeRuntimeEventSource_LogThreadPoolWorkerThreadWait"),
      leaf<nothing>("NativeRuntimeEventSource_LogThreadPoolWorkingThreadCount"),
      leaf<nothing>("NativeRuntimeEventSource_LogWaitHandleWaitStart"),
      leaf<nothing>("NativeRuntimeEventSource_LogWaitHandleWaitStop"),
  };
  return natives;
}

}  // namespace hunch::runtime
