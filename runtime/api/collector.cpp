// Steering the collector, and reading its figures.

#include <algorithm>
#include <chrono>

#include "runtime/api/boundary.h"
#include "vm/loader/world.h"

namespace hunch::runtime::api {
namespace {

// A host may say INT64_MAX for "as long as it takes", which would overflow a count of nanoseconds.
std::chrono::microseconds bounded(int64_t microseconds) {
  return std::clamp<std::chrono::microseconds>(std::chrono::microseconds(microseconds), {}, std::chrono::hours(1));
}

}  // namespace

extern "C" {

HunchStatus hunch_collect_garbage(HunchRuntime* runtime) {
  return enter([&](Call& call) {
    call.check(runtime);
    call.world.heap->collect(gc::Collection::Major);
  });
}

HunchStatus hunch_set_pause_target(HunchRuntime* runtime, int64_t microseconds) {
  return enter([&](Call& call) {
    call.check(runtime);
    if (microseconds < 0) refuse_argument("`microseconds` is {}, and must not be negative", microseconds);
    call.world.heap->set_pause_target(bounded(microseconds));
  });
}

HunchStatus hunch_collect_for(HunchRuntime* runtime, int64_t microseconds, bool* has_more) {
  return enter([&](Call& call) {
    call.check(runtime);
    const bool is_more_worth_doing = call.world.heap->collect_for(bounded(microseconds));
    if (has_more != nullptr) *has_more = is_more_worth_doing;
  });
}

HunchStatus hunch_get_heap_figures(HunchRuntime* runtime, HunchHeapFigures* out) {
  return enter([&](Call& call) {
    call.check(runtime);
    // A host that was compiled against a newer header has more fields, which stay as they are.
    if (require(out, "out")->size < sizeof(HunchHeapFigures))
      refuse_argument("`out->size` is {}, and must be sizeof(HunchHeapFigures)", out->size);
    const gc::Statistics statistics = call.world.heap->statistics();
    *out = {
        .size = out->size,
        .used_in_bytes = statistics.young_bytes + statistics.old_bytes + statistics.large_bytes,
        .young_in_bytes = statistics.young_bytes,
        .old_in_bytes = statistics.old_bytes,
        .large_in_bytes = statistics.large_bytes,
        .nursery_in_bytes = statistics.nursery_budget_bytes,
        .limit_in_bytes = statistics.limit_bytes,
        .allocated_in_bytes = statistics.allocated_bytes,
        .pause_count = statistics.collections,
        .major_count = statistics.major_collections,
        .all_pauses_in_nanoseconds = static_cast<int64_t>(statistics.pause_nanoseconds),
        .longest_pause_in_nanoseconds = static_cast<int64_t>(statistics.longest_pause_nanoseconds),
        .pending_finalizer_count = statistics.pending_finalizers,
    };
  });
}

HunchStatus hunch_set_pause_listener(HunchRuntime* runtime, HunchPauseListener listener, void* data) {
  return enter([&](Call& call) {
    call.check(runtime);
    call.embedding.pause_listener.set(listener, data);
  });
}

}  // extern "C"
}  // namespace hunch::runtime::api
