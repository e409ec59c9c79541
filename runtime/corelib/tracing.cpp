// Hunch has no EventPipe, so no session ever listens: there are no providers, and events go nowhere. An EventListener
// in the process still receives the events of managed sources.
//
// .NET creates its default sources (System.Runtime, the runtime's own and Metrics) before Main, for sessions to find.
// Here they wait for a listener or for EventSource.GetSources, so other programs do not compile their code.

#include <algorithm>
#include <random>
#include <utility>

#include "runtime/corelib/core_natives.h"
#include "vm/contract/values.h"
#include "vm/execution/invoke.h"
#include "vm/loader/library_version.h"
#include "vm/loader/module.h"
#include "vm/loader/world.h"
#include "vm/managed_threads/monitor.h"
#include "vm/objects/allocation.h"
#include "vm/objects/fields.h"
#include "vm/objects/root.h"
#include "vm/services/class_initialization.h"
#include "vm/threads/thread_details.h"
#include "vm/types/contract_check.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

namespace contract = vm::contract;

using Guid = decltype(vm::ThreadDetails::activity_id);

enum class ActivityControl : uint32_t {
  Get = contract::activity_get,
  Set = contract::activity_set,
  Create = contract::activity_create,
  GetAndSet = contract::activity_get_and_set,
  CreateAndSet = contract::activity_create_and_set,
};

uintptr_t nothing() { return 0; }

// Each new listener calls this, before it is shown the sources that exist.
void create_default_sources() {
  vm::Type* event_source = this_world().find_core_type("System.Diagnostics.Tracing", "EventSource");
  vm::call(event_source->find_method("InitializeDefaultEventSources", 0));
}

// EventSource.GetSources, which must show the default sources too. A trimmed class library may lack all of these.
vm::Object* list_sources() {
  const auto find = [](std::string_view name) {
    return this_world().core_library()->find_type({"System.Diagnostics.Tracing", name});
  };
  vm::Type* array_type = find("EventSource")->vector_type();
  vm::Type* listener = find("EventListener");
  vm::Field* registry = listener != nullptr ? listener->try_find_field("s_EventSources") : nullptr;
  if (registry == nullptr) return vm::new_vector(array_type, 0);
  for (const std::string_view name : vm::behavior_of(this_world()).default_event_sources) {
    if (vm::Type* source = vm::find_contract_type(this_world(), name)) vm::ensure_initialized(source);
  }

  const vm::Root<> list(*static_cast<vm::Object**>(registry->static_address()));
  if (list == nullptr) return vm::new_vector(array_type, 0);
  vm::Method* try_get_target = list->type->instantiation()[0]->find_method("TryGetTarget");
  this_world().monitors->enter(list, vm::Deadline::never());
  const std::span references =
      vm::field<vm::Array*>(list, "_items")->span<vm::Object*>().first(vm::field<uint32_t>(list, "_size"));
  std::vector<vm::Object*> sources(references.begin(), references.end());
  this_world().monitors->exit(list);

  const vm::RootedReferences rooted(sources);
  for (vm::Object*& source : sources) vm::call<uint8_t>(try_get_target, source, &source);
  const size_t is_disposed = vm::field_offset(array_type->element(), "m_eventSourceDisposed");
  const auto is_gone = [&](vm::Object* source) { return source == nullptr || source->at<bool>(is_disposed); };
  const auto count = std::remove_if(sources.begin(), sources.end(), is_gone) - sources.begin();
  vm::Array* array = vm::new_vector(array_type, count);
  vm::copy_with_barriers(array->elements(), sources.data(), std::span(sources).first(count).size_bytes());
  return array;
}

// That call offers to put off a source until it is wanted, which it is by then. The factory returns a singleton.
void create_source_now(Guid /*provider*/, vm::String* /*name*/, vm::Object* factory) {
  vm::call<vm::Object*>(factory->type->find_method("Invoke"), factory);
}

Guid new_activity_id() {
  Guid id;
  std::random_device random;
  for (uint8_t& byte : id) byte = static_cast<uint8_t>(random());
  return id;
}

int32_t control_activity_id(ActivityControl control, Guid* id) {
  Guid& current = vm::Thread::current().details().activity_id;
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
      native<create_default_sources>(
          "System.Diagnostics.Tracing.EventSourceInitHelper::EnsurePreregisteredEventSourcesExist"),
      native<list_sources>("System.Diagnostics.Tracing.EventSource::GetSources"),
      native<create_source_now>("System.Diagnostics.Tracing.EventSourceInitHelper::PreregisterEventProviders"),
      leaf<nothing>("System.Diagnostics.Tracing.EventSourceInitHelper::TryGetPreregisteredEtwProvider"),
      leaf<nothing>("System.Diagnostics.Tracing.EventSourceInitHelper::TryGetPreregisteredEventPipeProvider"),
      leaf<nothing>("System.Diagnostics.Tracing.EventProvider::Register"),
      leaf<nothing>("System.Diagnostics.Tracing.XplatEventLogger::InitializePersistentListener"),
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
