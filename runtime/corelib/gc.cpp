// System.GC and GCSettings. Generations 0 and 1 are the nursery's two ages, and generation 2 is everything else.

#include <algorithm>
#include <limits>

#include "base/os_limits.h"
#include "gc/heap.h"
#include "runtime/corelib/core_natives.h"
#include "runtime/natives/qcall.h"
#include "vm/contract/values.h"
#include "vm/objects/allocation.h"
#include "vm/objects/root.h"
#include "vm/program_settings.h"
#include "vm/services/finalizer.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

namespace contract = vm::contract;

constexpr int32_t oldest_generation = 2;
constexpr int32_t batch_latency = 0;
constexpr int32_t low_latency = 2;
constexpr int32_t sustained_low_latency = 3;
constexpr int32_t compact_once = 2;

gc::Heap& heap() { return *this_world().heap; }
vm::ProgramSettings& settings() { return *this_world().settings; }

gc::Collection collection_for(int32_t generation, int32_t mode) {
  constexpr int32_t non_blocking = 1;
  constexpr int32_t compacting = 8;
  constexpr int32_t aggressive = 16;
  if (generation == 0) return gc::Collection::Fresh;
  if (generation == 1) return gc::Collection::Minor;
  if (mode & aggressive) return gc::Collection::Exhaustive;
  if (mode & compacting) return gc::Collection::Compacting;
  return (mode & non_blocking) && heap().is_concurrent() ? gc::Collection::Concurrent : gc::Collection::Major;
}

void collect(int32_t generation, int32_t mode, uint8_t /*memory_is_low*/) {
  constexpr int32_t optimized = 4;  // "If now is a good time."
  const gc::Collection collection = collection_for(generation, mode);
  if (!(mode & optimized) || heap().is_nearly_due(collection)) heap().collect(collection);
}

int32_t max_generation() { return oldest_generation; }

int32_t generation_of(vm::Object* object) {
  const int generation = heap().generation_of(object);
  return generation >= 0 ? generation : std::numeric_limits<int32_t>::max();
}

int32_t collection_count(int32_t generation, int32_t /*counts_special_kinds*/) {
  if (generation > oldest_generation) return 0;
  return static_cast<int32_t>(heap().collection_count(generation));
}

uint64_t total_memory() {
  const gc::Statistics statistics = heap().statistics();
  return statistics.young_bytes + statistics.old_bytes + statistics.large_bytes -
         vm::Thread::current().allocation.room();
}

uint64_t generation_budget(int32_t generation) {
  return generation == 0 ? heap().statistics().nursery_budget_bytes : 0;
}
uint64_t allocated_by_this_thread() { return vm::Thread::current().allocation.allocated_bytes(); }
uint64_t allocated_in_buffers() { return heap().statistics().allocated_bytes; }
uint64_t allocated_exactly() { return heap().count_allocated_bytes(); }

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

// CoreLib's GCHeapHardLimitInfo, from what the program has put in AppContext.
struct HeapLimits {
  uint64_t size;
  uint64_t percent;
  uint64_t part_sizes[3];  // Of .NET's three heaps. There is one here, so they add up.
  uint64_t part_percents[3];
};

int32_t refresh_memory_limit(HeapLimits limits) {
  const auto given = [](uint64_t value) { return value != ~uint64_t{0} ? std::min(value, uint64_t{1} << 56) : 0; };
  const auto sum = [&](const uint64_t(&parts)[3]) { return given(parts[0]) + given(parts[1]) + given(parts[2]); };
  if (sum(limits.part_percents) >= 100 || given(limits.percent) >= 100) return contract::limit_is_invalid;
  const size_t total = settings().total_memory_in_bytes != 0 ? settings().total_memory_in_bytes : os::total_memory();
  const uint64_t choices[] = {sum(limits.part_sizes), total * sum(limits.part_percents) / 100, given(limits.size),
                              total * given(limits.percent) / 100, settings().heap_limit_in_bytes};
  const auto* chosen = std::ranges::find_if(choices, [](uint64_t size) { return size != 0; });
  return heap().set_limit(chosen != std::end(choices) ? *chosen : 0) ? 0 : contract::limit_is_too_low;
}

bool is_server() { return settings().is_server; }

int32_t latency_mode() {
  constexpr int32_t no_gc_region = 4;
  if (heap().is_in_quiet_period()) return no_gc_region;
  return heap().is_concurrent() ? settings().latency_mode.load() : batch_latency;
}

int32_t compaction_mode() { return heap().compacts_large_once() ? compact_once : 1; }
void set_compaction_mode(int32_t mode) { heap().set_compacts_large_once(mode == compact_once); }

int32_t set_latency_mode(int32_t mode) {
  if (heap().is_in_quiet_period()) return contract::latency_is_fixed_by_region;
  settings().latency_mode = mode;
  heap().set_concurrent(mode != batch_latency);
  heap().set_latency(mode == low_latency             ? gc::Latency::LowWithoutMajors
                     : mode == sustained_low_latency ? gc::Latency::Low
                                                     : gc::Latency::Usual);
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
      native<wait_for_finalizers>("GCInterface_WaitForPendingFinalizers"),
      leaf<collection_count>("System.GC::_CollectionCount"),
      leaf<allocated_by_this_thread>("System.GC::GetAllocatedBytesForCurrentThread"),
      leaf<generation_of>("System.GC::GetGenerationInternal"),
      leaf<max_generation>("System.GC::GetMaxGeneration"),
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
