#include "runtime/api/pause_listener.h"

namespace hunch::runtime::api {
namespace {

HunchPauseCause translate(gc::Cause cause) {
  switch (cause) {
    case gc::Cause::Program: return HUNCH_PAUSE_REQUESTED;
    case gc::Cause::Budget: return HUNCH_PAUSE_ALLOCATION;
    case gc::Cause::Schedule: return HUNCH_PAUSE_SCHEDULED;
    case gc::Cause::Shortage: break;
  }
  return HUNCH_PAUSE_SHORTAGE;
}

uint64_t used_bytes(const gc::PartSizes& parts) {
  uint64_t sum = 0;
  for (const gc::PartSize& part : parts) sum += part.used_bytes;
  return sum;
}

}  // namespace

void PauseListener::set(HunchPauseListener function, void* data) {
  const std::lock_guard lock(mutex_);
  function_ = function;
  data_ = data;
}

void PauseListener::pause_ended(const gc::CollectionRecord& record) {
  const std::lock_guard lock(mutex_);
  if (function_ == nullptr) return;
  const HunchPauseInfo pause{
      .number = record.index,
      .start_in_nanoseconds = std::chrono::nanoseconds(record.started.time_since_epoch()).count(),
      .length_in_nanoseconds = record.duration.count(),
      .cause = translate(record.cause),
      .ended_major = record.generation == 2,
      .used_before_in_bytes = used_bytes(record.before),
      .used_after_in_bytes = used_bytes(record.after),
      .committed_in_bytes = record.committed_bytes,
  };
  function_(data_, &pause);
}

}  // namespace hunch::runtime::api
