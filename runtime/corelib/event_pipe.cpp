// CoreLib's side of EventPipe: how an EventSource writes, and how an EventListener reads the runtime's own events.

#include "base/text.h"
#include "runtime/corelib/core_natives.h"
#include "runtime/events/tracing.h"
#include "runtime/natives/qcall.h"
#include "vm/contract/values.h"
#include "vm/objects/allocation.h"

namespace hunch::runtime {
namespace {

namespace contract = vm::contract;

struct EventData {
  const uint8_t* bytes;
  uint32_t size;
  uint32_t reserved;
};

struct ProviderConfiguration {
  const char16_t* name;
  uint64_t keywords;
  EventLevel level;
  const char16_t* arguments;
};

struct SessionInfo {
  int64_t start_as_file_time;
  int64_t start_time;
  int64_t ticks_per_second;
};

struct EventInstance {
  const std::string* provider;
  uint32_t id;
  uint32_t thread_id;
  int64_t time;
  Guid activity;
  Guid related_activity;
  const uint8_t* payload;
  uint32_t payload_size;
};

static_assert(offsetof(EventData, size) == contract::event_data_size &&
              offsetof(EventData, reserved) == contract::event_data_reserved &&
              offsetof(ProviderConfiguration, keywords) == contract::provider_keywords &&
              offsetof(ProviderConfiguration, arguments) == contract::provider_arguments &&
              offsetof(SessionInfo, start_time) == contract::session_start_time &&
              offsetof(SessionInfo, ticks_per_second) == contract::session_frequency &&
              offsetof(EventInstance, thread_id) == contract::event_thread &&
              offsetof(EventInstance, activity) == contract::event_activity &&
              offsetof(EventInstance, payload) == contract::event_payload &&
              offsetof(EventInstance, payload_size) == contract::event_payload_size);

Tracing& tracing() { return Tracing::of(this_world()); }

// Its IL would make a native callback for each source, which most programs never need.
void register_provider(vm::Object* provider, Guid /*id*/, vm::String* name) {
  tracing().sources.add(provider, vm::to_utf8(name));
}

void delete_provider(intptr_t registration) { tracing().sources.remove(registration); }

const EventType* define_event(intptr_t registration, uint32_t id, uint64_t keywords, uint32_t version, EventLevel level,
                              const uint8_t* description, uint32_t size) {
  constexpr uint64_t reserved_keywords = uint64_t{0xF} << 44;  // An EventSource sets them on every event.
  const std::string* provider = tracing().sources.provider_of(registration);
  if (provider == nullptr) return nullptr;
  return &tracing().pipe.define({*provider, id, keywords & ~reserved_keywords, level, true,
                                 size != 0 ? std::vector(description, description + size)
                                           : describe_without_fields(id, keywords, version, level)});
}

void write_event(const EventType* type, const EventData* fields, uint32_t count, const Guid* activity,
                 const Guid* related_activity) {
  if (type->sessions.load(std::memory_order_relaxed) == 0) return;
  const auto join_fields = [&] {
    Payload payload;
    for (const EventData& field : std::span(fields, count)) {
      // The buffer drops an event that is too large, and need not see all of it.
      payload.append({field.bytes, std::min<size_t>(field.size, EventBuffer::largest_payload_in_bytes + 1)});
    }
    return payload;
  };
  tracing().write(*type, join_fields, activity, related_activity);
}

const std::string* find_provider(const char16_t* name) { return &tracing().pipe.provider_named(to_utf8(name)); }

// The listener has enabled the runtime's managed source by itself.
uint64_t open_session(const char16_t* /*file*/, int32_t /*format*/, uint32_t buffer_in_megabytes,
                      const ProviderConfiguration* providers, uint32_t count) {
  SessionRequest request{.buffer_in_megabytes = buffer_in_megabytes, .wants_stacks = false};
  for (const ProviderConfiguration& provider : std::span(providers, count))
    request.providers.push_back({to_utf8(provider.name), provider.keywords, provider.level});
  const std::shared_ptr<Session> session = tracing().pipe.open(std::move(request));
  return session != nullptr ? session->id : 0;
}

void close_session(uint64_t id) {
  if (const auto session = tracing().pipe.find(id)) tracing().pipe.close(*session);
}

Bool32 describe_session(uint64_t id, SessionInfo* info) {
  using FileTime = std::chrono::duration<int64_t, std::ratio<1, 10'000'000>>;
  constexpr std::chrono::sys_days first_file_date = std::chrono::January / 1 / 1601;
  const auto session = tracing().pipe.find(id);
  if (session == nullptr) return 0;
  const FileTime start = std::chrono::time_point_cast<FileTime>(session->start_date) - first_file_date;
  *info = {start.count(), session->start_time_in_nanoseconds, std::nano::den};
  return 1;
}

// The payload is good until the next call.
Bool32 read_event(uint64_t id, EventInstance* instance) {
  const auto session = tracing().pipe.find(id);
  if (session == nullptr) return 0;
  std::optional<EventChunk>& chunk = session->chunk_being_read;
  std::optional<Event> event = chunk ? chunk->next() : std::nullopt;
  if (!event && (chunk = session->buffer.take())) event = chunk->next();
  if (!event) return 0;
  *instance = {event->type->provider, event->type->id,
               event->thread_id,      event->time_in_nanoseconds,
               event->activity,       event->related_activity,
               event->payload.data(), static_cast<uint32_t>(event->payload.size())};
  return 1;
}

Bool32 signal_session(uint64_t id) {
  const auto session = tracing().pipe.find(id);
  if (session != nullptr) session->buffer.wake();
  return session != nullptr ? 1 : 0;
}

// CoreLib asks again if this returns early, so a contained runtime's thread looks up now and then for an abort.
Bool32 wait_for_session(uint64_t id, int32_t timeout_in_milliseconds) {
  constexpr uint32_t longest_contained_wait = 100;
  const auto session = tracing().pipe.find(id);
  if (session == nullptr) return 0;
  if (this_world().containment != nullptr)
    timeout_in_milliseconds = std::min(static_cast<uint32_t>(timeout_in_milliseconds), longest_contained_wait);
  const vm::NativeScope blocking;
  return session->buffer.wait(1, std::chrono::milliseconds(timeout_in_milliseconds)) ? 1 : 0;
}

// CoreLib passes the fields of these events in their order, and with their sizes.
template <KnownEvent event, typename... Fields>
void log(Fields... fields) {
  tracing().emit(event, [&] { return Payload::of(fields...); });
}

}  // namespace

NativeList event_pipe_natives() {
  using enum KnownEvent;
  using Id = uint64_t;
  using Instance = uint16_t;
  static const Native natives[] = {
      native<register_provider>("System.Diagnostics.Tracing.EventProvider::Register"),
      native<define_event>("EventPipeInternal_DefineEvent"),
      native<delete_provider>("EventPipeInternal_DeleteProvider"),
      native<close_session>("EventPipeInternal_Disable"),
      native<open_session>("EventPipeInternal_Enable"),
      native<read_event>("EventPipeInternal_GetNextEvent"),
      native<find_provider>("EventPipeInternal_GetProvider"),
      native<describe_session>("EventPipeInternal_GetSessionInfo"),
      native<signal_session>("EventPipeInternal_SignalSession"),
      native<wait_for_session>("EventPipeInternal_WaitForSessionSignal"),
      native<write_event>("EventPipeInternal_WriteEventData"),

      native<log<LockCreated, Id, Id, Instance>>("NativeRuntimeEventSource_LogContentionLockCreated"),
      native<log<ContentionStart, uint8_t, Instance, Id, Id, Id>>("NativeRuntimeEventSource_LogContentionStart"),
      native<log<ContentionStop, uint8_t, Instance, double>>("NativeRuntimeEventSource_LogContentionStop"),
      native<log<IoDequeue, Id, Id, Instance>>("NativeRuntimeEventSource_LogThreadPoolIODequeue"),
      native<log<IoEnqueue, Id, Id, Bool32, Instance>>("NativeRuntimeEventSource_LogThreadPoolIOEnqueue"),
      native<log<IoPack, Id, Id, Instance>>("NativeRuntimeEventSource_LogThreadPoolIOPack"),
      native<log<PoolLimits, uint16_t, uint16_t, uint16_t, uint16_t, Instance>>(
          "NativeRuntimeEventSource_LogThreadPoolMinMaxThreads"),
      native<log<Adjustment, double, uint32_t, uint32_t, Instance>>(
          "NativeRuntimeEventSource_LogThreadPoolWorkerThreadAdjustmentAdjustment"),
      native<log<AdjustmentSample, double, Instance>>(
          "NativeRuntimeEventSource_LogThreadPoolWorkerThreadAdjustmentSample"),
      native<log<AdjustmentStatistics, double, double, double, double, double, double, double, double, double, uint16_t,
                 Instance>>("NativeRuntimeEventSource_LogThreadPoolWorkerThreadAdjustmentStats"),
      native<log<WorkerStart, uint32_t, uint32_t, Instance>>("NativeRuntimeEventSource_LogThreadPoolWorkerThreadStart"),
      native<log<WorkerStop, uint32_t, uint32_t, Instance>>("NativeRuntimeEventSource_LogThreadPoolWorkerThreadStop"),
      native<log<WorkerWait, uint32_t, uint32_t, Instance>>("NativeRuntimeEventSource_LogThreadPoolWorkerThreadWait"),
      native<log<WorkingCount, uint32_t, Instance>>("NativeRuntimeEventSource_LogThreadPoolWorkingThreadCount"),
      native<log<WaitStart, uint8_t, Id, Instance>>("NativeRuntimeEventSource_LogWaitHandleWaitStart"),
      native<log<WaitStop, Instance>>("NativeRuntimeEventSource_LogWaitHandleWaitStop"),
  };
  return natives;
}

}  // namespace hunch::runtime
