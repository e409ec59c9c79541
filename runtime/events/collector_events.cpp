// The events of a collection. The heap tells of a pause once it is over, so they are dated back.

#include <thread>

#include "gc/heap.h"
#include "runtime/events/tracing.h"
#include "vm/loader/world.h"
#include "vm/threads/thread.h"

namespace hunch::runtime {
namespace {

// A reason as .NET numbers it.
uint32_t reason_for(gc::Cause cause) {
  enum Reason : uint32_t { Allocation = 0, Induced = 1, OutOfSpace = 5 };
  return cause == gc::Cause::Program ? Induced : cause == gc::Cause::Shortage ? OutOfSpace : Allocation;
}

// All that survived counts for the oldest generation that was collected.
Payload heap_statistics(const gc::CollectionRecord& record) {
  using enum gc::Part;
  Payload payload;
  const auto add = [&](gc::Part part) {
    const gc::PartSize& size = record.size_after(part);
    payload.add(size.used_bytes + size.free_bytes,
                static_cast<int>(part) == record.generation ? record.promoted_bytes : uint64_t{0});
  };
  for (const gc::Part part : {Fresh, Aged, Old, Large}) add(part);
  // Nothing counts the bytes that wait to be finalized, and there are no sync blocks.
  payload.add(uint64_t{0}, record.pending_finalizers, static_cast<uint32_t>(record.pinned_objects), uint32_t{0},
              static_cast<uint32_t>(record.handles), runtime_instance);
  add(Pinned);
  return payload;
}

}  // namespace

Payload collection_start_event(uint64_t index, int generation, gc::Cause cause) {
  constexpr uint32_t blocking = 0;
  return Payload::of(static_cast<uint32_t>(index), generation, reason_for(cause), blocking, runtime_instance,
                     uint64_t{0});
}

Payload collection_end_event(uint64_t index, int generation) {
  return Payload::of(static_cast<uint32_t>(index), generation, runtime_instance);
}

void Tracing::pause_ended(const gc::CollectionRecord& record) {
  using enum KnownEvent;
  constexpr uint32_t for_collection = 1;
  const auto add = [&](KnownEvent event, std::chrono::nanoseconds since_start, FunctionRef<Payload()> make_payload) {
    const EventType* type = pipe.wanted(event);
    if (type == nullptr) return;
    const std::chrono::nanoseconds time = record.started.time_since_epoch() + since_start;
    pipe.write({{type, current_thread_id(), 0, time.count()}, {}, make_payload().bytes()});
  };
  const auto no_fields = [] { return Payload::of(runtime_instance); };
  try {
    add(SuspensionStart, {},
        [&] { return Payload::of(for_collection, static_cast<uint32_t>(record.index - 1), runtime_instance); });
    add(SuspensionEnd, {}, no_fields);
    add(CollectionStart, {}, [&] { return collection_start_event(record.index, record.generation, record.cause); });
    add(CollectionEnd, record.duration, [&] { return collection_end_event(record.index, record.generation); });
    add(HeapStatistics, record.duration, [&] { return heap_statistics(record); });
    add(ResumptionStart, record.duration, no_fields);
    add(ResumptionEnd, record.duration, no_fields);
  } catch (const std::bad_alloc&) {
    // The rest are left out.
  }
  reported_pause_count_++;
}

void Tracing::wait_for_events_of_pause(const Session& session) const {
  constexpr int most_turns = 100;
  if (!session.admits(pipe.type_of(KnownEvent::CollectionStart))) return;
  const uint64_t count = (vm::ManagedScope(), world.heap->collection_count(0));
  for (int turn = 0; reported_pause_count_ < count && turn < most_turns; turn++)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace hunch::runtime
