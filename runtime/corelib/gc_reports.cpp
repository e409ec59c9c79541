// What System.GC tells of past collections, and of full ones to come.

#include <algorithm>

#include "base/os_limits.h"
#include "gc/heap.h"
#include "runtime/corelib/core_natives.h"
#include "runtime/natives/qcall.h"
#include "vm/contract/values.h"
#include "vm/loader/library_version.h"
#include "vm/objects/fields.h"
#include "vm/program_settings.h"
#include "vm/services/major_notices.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

using Ticks = std::chrono::duration<int64_t, std::ratio<1, 10'000'000>>;

gc::Heap& heap() { return *this_world().heap; }
vm::ProgramSettings& settings() { return *this_world().settings; }

int64_t in_ticks(std::chrono::nanoseconds time) { return std::chrono::duration_cast<Ticks>(time).count(); }

int64_t total_pause_ticks() { return in_ticks(std::chrono::nanoseconds(heap().statistics().pause_nanoseconds)); }

int32_t pause_percent() { return static_cast<int32_t>(heap().last_collection(gc::RecordKind::Any).pause_share * 100); }

uint64_t size_with_gaps(const gc::PartSize& part) { return part.used_bytes + part.free_bytes; }

uint64_t generation_size(uint32_t generation) {
  const gc::PartSizes parts = heap().last_collection(gc::RecordKind::Any).after;
  return generation < parts.size() ? size_with_gaps(parts[generation]) : 0;
}

// CoreLib's GCGenerationInfo.
struct GenerationInfo {
  uint64_t size_before;
  uint64_t fragmentation_before;
  uint64_t size_after;
  uint64_t fragmentation_after;
};
static_assert(offsetof(GenerationInfo, size_after) == vm::contract::generation_size_after);

// As on .NET, it is measured once for each collection. A total that the user gave is this process's alone to fill.
os::MemoryLoad memory_load() {
  if (const size_t total = settings().total_memory_in_bytes) return {total, std::min(os::resident_memory(), total)};
  static thread_local std::optional<std::pair<uint64_t, os::MemoryLoad>> last;
  const uint64_t collection = heap().collection_count(0);
  if (!last || last->first != collection) last = {collection, os::memory_load()};
  return last->second;
}

void get_memory_info(vm::Object* info, int32_t kind) {
  const gc::CollectionRecord record = heap().last_collection(static_cast<gc::RecordKind>(kind));
  const auto set = [&](vm::LiteralName name, uint64_t value) { vm::field<uint64_t>(info, name) = value; };
  set("_totalAvailableMemoryBytes", heap().statistics().limit_bytes);
  const os::MemoryLoad load = memory_load();
  set("_highMemoryLoadThresholdBytes", load.total_bytes * settings().high_memory_percent / 100);
  set("_memoryLoadBytes", load.used_bytes);
  set("_totalCommittedBytes", record.committed_bytes);
  set("_promotedBytes", record.promoted_bytes);
  set("_pinnedObjectsCount", record.pinned_objects);
  set("_finalizationPendingCount", record.pending_finalizers);
  set("_index", record.index);
  vm::field<int32_t>(info, "_generation") = record.generation;
  vm::field<int32_t>(info, "_pauseTimePercentage") = static_cast<int32_t>(record.pause_share * 10'000);
  vm::field<bool>(info, "_compacted") = record.compacted || (record.index != 0 && record.generation < 2);
  vm::field<bool>(info, "_concurrent") = record.was_concurrent;

  const vm::contract::Dialect& dialect = vm::dialect_of(this_world());
  const auto array = [&](std::string_view name) { return info->data() + info->type->find_field(name)->offset(); };
  auto* pauses = reinterpret_cast<int64_t*>(array(dialect.pauses_field));
  pauses[0] = in_ticks(record.first_duration);
  pauses[record.was_concurrent ? 1 : 0] = in_ticks(record.duration);

  auto* generations = reinterpret_cast<GenerationInfo*>(array(dialect.generations_field));
  gc::PartSize total{};
  for (size_t part = 0; part < record.after.size(); ++part) {
    const gc::PartSize& before = record.before[part];
    const gc::PartSize& after = record.after[part];
    generations[part] = {size_with_gaps(before), before.free_bytes, size_with_gaps(after), after.free_bytes};
    total = {total.used_bytes + after.used_bytes, total.free_bytes + after.free_bytes};
  }
  set("_heapSizeBytes", size_with_gaps(total));
  set("_fragmentedBytes", total.free_bytes);
}

vm::MajorNotices& notices() { return *this_world().major_notices; }

// One budget covers both kinds of object.
bool start_notices(int32_t small_percent, int32_t large_percent) {
  notices().start(std::max(small_percent, large_percent));
  return true;
}

bool cancel_notices() {
  notices().cancel();
  return true;
}

int32_t wait_for_approach(int32_t milliseconds) {
  return static_cast<int32_t>(notices().wait_for_approach(vm::Deadline::after_milliseconds(milliseconds)));
}

int32_t wait_for_end(int32_t milliseconds) {
  return static_cast<int32_t>(notices().wait_for_end(vm::Deadline::after_milliseconds(milliseconds)));
}

}  // namespace

NativeList gc_report_natives() {
  static const Native natives[] = {
      native<wait_for_approach>("GCInterface_WaitForFullGCApproach"),
      native<wait_for_end>("GCInterface_WaitForFullGCComplete"),
      native<cancel_notices>("System.GC::_CancelFullGCNotification"),
      leaf<total_pause_ticks>("System.GC::_GetTotalPauseDuration"),
      native<start_notices>("System.GC::_RegisterForFullGCNotification"),
      leaf<generation_size>("System.GC::GetGenerationSize"),
      leaf<pause_percent>("System.GC::GetLastGCPercentTimeInGC"),
      native<get_memory_info>("System.GC::GetMemoryInfo"),
  };
  return natives;
}

}  // namespace hunch::runtime
