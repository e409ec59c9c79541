// System.GC and GCSettings. Generations 0 and 1 are the nursery's two ages, and generation 2 is everything else.

#include <algorithm>
#include <limits>

#include "base/os_limits.h"
#include "runtime/corelib/core_natives.h"
#include "runtime/natives/qcall.h"
#include "vm/contract/values.h"
#include "vm/loader/library_version.h"
#include "vm/objects/allocation.h"
#include "vm/objects/fields.h"
#include "vm/objects/root.h"
#include "vm/program_settings.h"
#include "vm/services/finalizer.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

namespace contract = vm::contract;

constexpr int32_t oldest_generation = 2;
constexpr int32_t batch_latency = 0;
constexpr int64_t nanoseconds_per_tick = 100;

gc::Heap& heap() { return *this_world().heap; }
vm::ProgramSettings& settings() { return *this_world().settings; }

void collect(int32_t generation, int32_t mode, uint8_t /*memory_is_low*/) {
  constexpr int32_t optimized = 4;  // "If now is a good time": the heap collects by itself when it is.
  constexpr int32_t compacting = 8;
  constexpr int32_t default_compaction = 1;  // CompactOnce lasts for one collection.
  if (mode & optimized) return;
  if (generation == 0) return heap().collect(gc::Collection::Minor);
  heap().collect(mode & compacting ? gc::Collection::Compacting : gc::Collection::Major);
  settings().large_object_compaction_mode = default_compaction;
}

int32_t max_generation() { return oldest_generation; }

int32_t generation_of(vm::Object* object) {
  const int generation = heap().generation_of(object);
  return generation >= 0 ? generation : std::numeric_limits<int32_t>::max();
}

int32_t collection_count(int32_t generation, int32_t /*counts_special_kinds*/) {
  if (generation > oldest_generation) return 0;
  return static_cast<int32_t>(heap().collection_count(generation != 0));
}

uint64_t used_bytes(const gc::Statistics& statistics) {
  return statistics.young_bytes + statistics.old_bytes + statistics.large_bytes;
}

uint64_t total_memory() { return used_bytes(heap().statistics()) - vm::Thread::current().allocation.room(); }

uint64_t generation_size(int32_t generation) {
  constexpr int32_t large_generation = 3;
  const gc::Statistics statistics = heap().statistics();
  switch (generation) {
    case 0: return statistics.young_bytes;
    case oldest_generation: return statistics.old_bytes;
    case large_generation: return statistics.large_bytes;
    default: return 0;
  }
}

uint64_t generation_budget(int32_t generation) {
  return generation == 0 ? heap().statistics().nursery_budget_bytes : 0;
}
uint64_t allocated_by_this_thread() { return vm::Thread::current().allocation.allocated_bytes(); }
uint64_t allocated_in_buffers() { return heap().statistics().allocated_bytes; }
uint64_t allocated_exactly() { return heap().count_allocated_bytes(); }
uint64_t total_pause_ticks() { return heap().statistics().pause_nanoseconds / nanoseconds_per_tick; }

// In hundredths of a percent.
int32_t pause_share(const gc::Statistics& statistics) {
  return static_cast<int32_t>(statistics.pause_nanoseconds * 10000 / (statistics.age_nanoseconds + 1));
}

int32_t pause_percent() { return pause_share(heap().statistics()) / 100; }

// CoreLib's GCGenerationInfo.
struct GenerationInfo {
  uint64_t size_before;
  uint64_t fragmentation_before;
  uint64_t size_after;
  uint64_t fragmentation_after;
};
static_assert(offsetof(GenerationInfo, size_after) == contract::generation_size_after);

// As on .NET, it is measured once for each collection. A total that the user gave is this process's alone to fill.
os::MemoryLoad memory_load(uint64_t collection) {
  if (const size_t total = settings().total_memory_in_bytes) return {total, std::min(os::resident_memory(), total)};
  static thread_local std::optional<std::pair<uint64_t, os::MemoryLoad>> last;
  if (!last || last->first != collection) last = {collection, os::memory_load()};
  return last->second;
}

void get_memory_info(vm::Object* info, int32_t /*kind*/) {
  const gc::Statistics statistics = heap().statistics();
  const auto set = [&](vm::LiteralName name, uint64_t value) { vm::field<uint64_t>(info, name) = value; };
  set("_totalAvailableMemoryBytes", statistics.limit_bytes);
  const os::MemoryLoad load = memory_load(statistics.collections);
  set("_highMemoryLoadThresholdBytes", load.total_bytes * settings().high_memory_percent / 100);
  set("_memoryLoadBytes", load.used_bytes);
  set("_heapSizeBytes", used_bytes(statistics));
  set("_totalCommittedBytes", statistics.nursery_budget_bytes + statistics.old_bytes + statistics.large_bytes);
  set("_finalizationPendingCount", statistics.pending_finalizers);
  set("_index", statistics.collections);
  vm::field<int32_t>(info, "_pauseTimePercentage") = pause_share(statistics);

  const contract::Dialect& dialect = vm::dialect_of(this_world());
  const auto array = [&](std::string_view name) { return info->data() + info->type->find_field(name)->offset(); };
  *reinterpret_cast<uint64_t*>(array(dialect.pauses_field)) = statistics.last_pause_nanoseconds / nanoseconds_per_tick;
  auto* generations = reinterpret_cast<GenerationInfo*>(array(dialect.generations_field));
  generations[0].size_after = statistics.young_bytes;
  generations[2].size_after = statistics.old_bytes;
  generations[3].size_after = statistics.large_bytes;
}

void enumerate_configuration(void* context, void (*add)(void*, const char*, const char*, int32_t, int64_t)) {
  const size_t limit = heap().statistics().limit_bytes;
  const size_t hard_limit = limit == os::machine_memory() ? 0 : limit;  // 0 says that there is none.
  const bool is_concurrent = heap().is_concurrent();
  const vm::NativeScope calling_back;
  add(context, "ServerGC", "System.GC.Server", contract::boolean_setting, settings().is_server);
  add(context, "GCHighMemPercent", "System.GC.HighMemoryPercent", contract::integer_setting,
      static_cast<int64_t>(settings().high_memory_percent));
  add(context, "ConcurrentGC", "System.GC.Concurrent", contract::boolean_setting, is_concurrent);
  add(context, "GCHeapHardLimit", "System.GC.HeapHardLimit", contract::integer_setting,
      static_cast<int64_t>(hard_limit));
  add(context, "LOHThreshold", "System.GC.LOHThreshold", contract::integer_setting, gc::large_object_size);
}

void allocate_array(intptr_t array_type, int32_t length, int32_t flags, ObjectHandleOnStack result) {
  result.set(
      vm::new_special_vector(vm::Type::from_handle(array_type), length,
                             flags & contract::allocate_pinned ? gc::Placement::Pinned : gc::Placement::Movable,
                             flags & contract::allocate_unzeroed ? gc::Contents::Arbitrary : gc::Contents::Zeroed));
}

void add_memory_pressure(uint64_t size_in_bytes) { heap().add_memory_pressure(size_in_bytes); }

// Pressure is a rate: it brings the next major collection nearer, and that collection forgets it.
void remove_memory_pressure(uint64_t /*size_in_bytes*/) {}

static_assert(static_cast<int>(gc::QuietPeriod::Start::Started) == contract::region_started);
static_assert(static_cast<int>(gc::QuietPeriod::Start::NotEnoughMemory) == contract::region_lacks_memory);
static_assert(static_cast<int>(gc::QuietPeriod::Start::AlreadyStarted) == contract::region_already_started);

int32_t start_region(uint64_t total_size, Bool32 knows_large_size, uint64_t large_size, Bool32 /*must_not_block*/) {
  return static_cast<int32_t>(knows_large_size ? heap().start_quiet_period(total_size - large_size, large_size)
                                               : heap().start_quiet_period(total_size, total_size));
}

int32_t end_region() { return heap().end_quiet_period() ? 0 : contract::region_not_in_progress; }

// CoreLib's NoGCRegionCallbackFinalizerWorkItem. Its callback frees it.
struct RegionCallback {
  RegionCallback* next;
  void (*callback)(RegionCallback*);
  bool is_scheduled;
  bool is_abandoned;
};
static_assert(offsetof(RegionCallback, callback) == contract::region_callback);
static_assert(offsetof(RegionCallback, is_abandoned) == contract::region_is_abandoned);

static_assert(static_cast<int>(gc::QuietPeriod::Watch::Watching) == contract::watch_begun);
static_assert(static_cast<int>(gc::QuietPeriod::Watch::NotStarted) == contract::watch_lacks_region);
static_assert(static_cast<int>(gc::QuietPeriod::Watch::OverBudget) == contract::watch_over_budget);
static_assert(static_cast<int>(gc::QuietPeriod::Watch::AlreadyWatching) == contract::watch_already_begun);

int32_t watch_region(RegionCallback* item, uint64_t threshold) {
  vm::Finalizer* finalizer = &*this_world().finalizer;
  return static_cast<int32_t>(heap().watch_quiet_period(threshold, [finalizer, item](bool was_passed) {
    item->is_abandoned = !was_passed;
    finalizer->post([item] { item->callback(item); });
  }));
}

// There are no notifications of full collections. Registering fails, and waiting says NotApplicable.
bool decline_notification() { return false; }
int32_t notification_not_applicable() { return 4; }

vm::Method* next_to_finalize(ObjectHandleOnStack result) {
  result.set(static_cast<vm::Object*>(heap().next_to_finalize()));
  return result.get() != nullptr ? this_world().finalizer->method_of(result.get()->type) : nullptr;
}

void wait_for_finalizers() { this_world().finalizer->wait_until_idle(); }

void suppress_finalizer(vm::Object* object) {
  object->header().hash_and_flags.fetch_or(gc::finalizer_suppressed_bit, std::memory_order_relaxed);
}

void register_finalizer_again(ObjectHandleOnStack object) {
  const uint32_t flags = object.get()->header().hash_and_flags.fetch_and(~gc::finalizer_suppressed_bit);
  if (!(flags & gc::finalizer_suppressed_bit)) vm::register_for_finalization(object.get());
}

void push_root_frame(vm::RootFrame* frame) {
  frame->previous = vm::Thread::current().root_frames;
  vm::Thread::current().root_frames = frame;
}

void pop_root_frame(const vm::RootFrame* frame) { vm::Thread::current().root_frames = frame->previous; }

// MemoryFailPoint rounds its requests up to this.
uint64_t segment_size() { return heap().statistics().nursery_budget_bytes; }

// The heap's address space is reserved at the start, so its limit stays. With no new limit, there is nothing to do.
struct HeapLimits {
  uint64_t values[8];
};

int32_t refresh_memory_limit(HeapLimits limits) {
  constexpr uint64_t unset = ~uint64_t{0};
  return std::ranges::count(limits.values, unset) == std::ssize(limits.values) ? 0 : contract::limit_is_invalid;
}

bool is_server() { return settings().is_server; }

int32_t latency_mode() {
  constexpr int32_t no_gc_region = 4;
  if (heap().is_in_quiet_period()) return no_gc_region;
  return heap().is_concurrent() ? settings().latency_mode.load() : batch_latency;
}

int32_t compaction_mode() { return settings().large_object_compaction_mode; }
void set_compaction_mode(int32_t mode) { settings().large_object_compaction_mode = mode; }

int32_t set_latency_mode(int32_t mode) {
  if (heap().is_in_quiet_period()) return contract::latency_is_fixed_by_region;
  settings().latency_mode = mode;
  heap().set_concurrent(mode != batch_latency);
  return 0;
}

}  // namespace

NativeList gc_natives() {
  static const Native natives[] = {
      native<add_memory_pressure>("GCInterface_AddMemoryPressure"),
      native<allocate_array>("GCInterface_AllocateNewArray"),
      native<collect>("GCInterface_Collect"),
      native<watch_region>("GCInterface_EnableNoGCRegionCallback"),
      native<end_region>("GCInterface_EndNoGCRegion"),
      native<enumerate_configuration>("GCInterface_EnumerateConfigurationValues"),
      leaf<generation_budget>("GCInterface_GetGenerationBudget"),
      native<next_to_finalize>("GCInterface_GetNextFinalizableObject"),
      native<allocated_exactly>("GCInterface_GetTotalAllocatedBytesPrecise"),
      leaf<total_memory>("GCInterface_GetTotalMemory"),
      leaf<refresh_memory_limit>("GCInterface_RefreshMemoryLimit"),
      leaf<remove_memory_pressure>("GCInterface_RemoveMemoryPressure"),
      native<register_finalizer_again>("GCInterface_ReRegisterForFinalize"),
      native<start_region>("GCInterface_StartNoGCRegion"),
      leaf<notification_not_applicable>("GCInterface_WaitForFullGCApproach"),
      leaf<notification_not_applicable>("GCInterface_WaitForFullGCComplete"),
      native<wait_for_finalizers>("GCInterface_WaitForPendingFinalizers"),
      leaf<decline_notification>("System.GC::_CancelFullGCNotification"),
      leaf<collection_count>("System.GC::_CollectionCount"),
      leaf<total_pause_ticks>("System.GC::_GetTotalPauseDuration"),
      leaf<decline_notification>("System.GC::_RegisterForFullGCNotification"),
      leaf<allocated_by_this_thread>("System.GC::GetAllocatedBytesForCurrentThread"),
      leaf<generation_of>("System.GC::GetGenerationInternal"),
      leaf<generation_size>("System.GC::GetGenerationSize"),
      leaf<pause_percent>("System.GC::GetLastGCPercentTimeInGC"),
      leaf<max_generation>("System.GC::GetMaxGeneration"),
      native<get_memory_info>("System.GC::GetMemoryInfo"),
      leaf<segment_size>("System.GC::GetSegmentSize"),
      leaf<allocated_in_buffers>("System.GC::GetTotalAllocatedBytesApproximate"),
      leaf<suppress_finalizer>("System.GC::SuppressFinalizeInternal"),
      leaf<push_root_frame>("System.Runtime.GCFrameRegistration::RegisterForGCReporting"),
      leaf<pop_root_frame>("System.Runtime.GCFrameRegistration::UnregisterForGCReporting"),
      leaf<is_server>("System.Runtime.GCSettings::get_IsServerGC"),
      leaf<latency_mode>("System.Runtime.GCSettings::GetGCLatencyMode"),
      leaf<compaction_mode>("System.Runtime.GCSettings::GetLOHCompactionMode"),
      leaf<set_latency_mode>("System.Runtime.GCSettings::SetGCLatencyMode"),
      leaf<set_compaction_mode>("System.Runtime.GCSettings::SetLOHCompactionMode"),
  };
  return natives;
}

}  // namespace hunch::runtime
