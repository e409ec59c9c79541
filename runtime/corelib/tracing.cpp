// EventSource, but for what goes through EventPipe. The default sources are made only when they are wanted: see
// ManagedSources.

#include "runtime/events/tracing.h"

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

enum class ActivityControl : uint32_t {
  Get = contract::activity_get,
  Set = contract::activity_set,
  Create = contract::activity_create,
  GetAndSet = contract::activity_get_and_set,
  CreateAndSet = contract::activity_create_and_set,
};

uintptr_t nothing() { return 0; }

// Each new listener calls this, before it is shown the sources that exist.
void create_default_sources() { Tracing::of(this_world()).sources.create_default_sources(); }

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
      leaf<nothing>("System.Diagnostics.Tracing.XplatEventLogger::InitializePersistentListener"),
      native<control_activity_id>("EventPipeInternal_EventActivityIdControl"),
      leaf<nothing>("EventSource_GetClrConfig"),
      leaf<nothing>("IsEventSourceLoggingEnabled"),
      leaf<nothing>("LogEventSource"),
  };
  return natives;
}

}  // namespace hunch::runtime
