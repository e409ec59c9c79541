#include "gc/heap.h"

#include <utility>

#include "base/memory_reserve.h"
#include "gc/control/heap_state.h"
#include "gc/phases/find_path.h"
#include "gc/phases/walk_heap.h"
#include "gc/tuning.h"

namespace hunch::gc {

Heap::Heap(Mutator& mutator, const HeapOptions& options) : state_(std::make_unique<State>(mutator, options)) {}

Heap::~Heap() = default;

const Barrier& Heap::barrier() const { return state_->spaces.barrier; }

void Heap::add_buffer(AllocationBuffer& buffer) {
  const std::lock_guard lock(state_->mutex);
  buffer.history = state_->histories.emplace_back(std::make_unique<BufferHistory>(BufferHistory{&buffer})).get();
}

void Heap::remove_buffer(AllocationBuffer& buffer) {
  const MemoryReserveScope keeps_the_books_whole;
  const std::lock_guard lock(state_->mutex);
  state_->retire(buffer);
  std::erase_if(state_->histories, [&](const auto& history) { return history->buffer == &buffer; });
  buffer.history = nullptr;
}

void* Heap::allocate(AllocationBuffer& buffer, size_t size_in_bytes, Placement placement, Contents contents) {
  return state_->allocate(buffer, size_in_bytes, placement, contents);
}

void Heap::collect(Collection collection) { state_->collect({collection, Cause::Program}); }

void Heap::set_compacts_large_once(bool compacts) {
  const std::lock_guard lock(state_->mutex);
  state_->collector.compacts_large_once = compacts;
}

bool Heap::compacts_large_once() const {
  const std::lock_guard lock(state_->mutex);
  return state_->collector.compacts_large_once;
}

bool Heap::is_nearly_due(Collection collection) const {
  const std::lock_guard lock(state_->mutex);
  const Spaces& spaces = state_->spaces;
  if (collection > Collection::Minor)
    return state_->policy.major_nearness(spaces.tenured_bytes()) >= tuning::nearly_due;
  return static_cast<double>(spaces.nursery.fresh_bytes()) >=
         static_cast<double>(state_->nursery_budget()) * tuning::nearly_due;
}

bool Heap::collect_for(std::chrono::microseconds time) { return state_->collect_for(time); }

void Heap::collect_if_due() {
  std::unique_lock lock(state_->mutex);
  if (state_->housekeeper.is_pause_due() && !state_->quiet_period.is_active())
    state_->collect_unless_another_does(lock, {.cause = Cause::Schedule});
}

void Heap::set_concurrent(bool is_concurrent) {
  const std::lock_guard lock(state_->mutex);
  state_->policy.pauses().set_concurrent(is_concurrent);
}

bool Heap::is_concurrent() const {
  const std::lock_guard lock(state_->mutex);
  return state_->policy.pauses().is_concurrent();
}

void Heap::set_pause_target(std::chrono::microseconds target) {
  const std::lock_guard lock(state_->mutex);
  state_->policy.pauses().set_target(target);
}

void Heap::set_latency(Latency latency) {
  const std::lock_guard lock(state_->mutex);
  state_->policy.pauses().set_low_latency(latency != Latency::Usual);
  state_->policy.defers_majors = latency == Latency::LowWithoutMajors;
  state_->housekeeper.review_work();
}

bool Heap::set_limit(size_t limit_in_bytes) {
  const std::lock_guard lock(state_->mutex);
  return state_->policy.set_limit(limit_in_bytes, state_->spaces.tenured_bytes());
}

void Heap::stop_background_work() {
  state_->housekeeper.stop();
  state_->collector.workers().stop();
}

QuietPeriod::Start Heap::start_quiet_period(size_t young_bytes, size_t large_bytes) {
  if (is_in_quiet_period()) return QuietPeriod::Start::AlreadyStarted;
  if (young_bytes > gigabyte || std::max(young_bytes, large_bytes) > statistics().limit_bytes)
    return QuietPeriod::Start::NotEnoughMemory;
  const auto fits = [&] { return state_->collector.reclaimer().has_room_for(young_bytes + large_bytes); };
  std::unique_lock lock(state_->mutex);
  const Collection collection = fits() ? Collection::Minor : Collection::Exhaustive;
  lock.unlock();
  collect(collection);
  lock.lock();
  if (state_->quiet_period.is_active()) return QuietPeriod::Start::AlreadyStarted;
  if (state_->spaces.tenured_bytes() + large_bytes > state_->policy.limit()) return QuietPeriod::Start::NotEnoughMemory;
  // Threads take young memory a buffer at a time.
  state_->spaces.nursery.close_lane();
  state_->quiet_period.start(young_bytes + young_bytes / 20 + state_->histories.size() * tuning::allocation_buffer_size,
                             large_bytes + large_bytes / 20);
  state_->renewals++;
  return QuietPeriod::Start::Started;
}

QuietPeriod::Watch Heap::watch_quiet_period(size_t threshold_in_bytes, QuietPeriod::Alarm alarm) {
  const std::lock_guard lock(state_->mutex);
  return state_->quiet_period.watch(threshold_in_bytes, std::move(alarm));
}

bool Heap::end_quiet_period() {
  const std::lock_guard lock(state_->mutex);
  return state_->quiet_period.end();
}

bool Heap::is_in_quiet_period() const {
  const std::lock_guard lock(state_->mutex);
  return state_->quiet_period.is_active();
}

AnnexTable& Heap::annexes() { return state_->spaces.annexes; }

void Heap::explain(Annex& annex, FunctionRef<void(const Path&)> read) {
  state_->collect_and_inspect([&] {
    std::unique_lock lock(state_->spaces.handles);
    const Path path = find_path(state_->spaces, state_->mutator, annex);
    lock.unlock();
    read(path);
  });
}

void Heap::walk(HeapWalker& walker) {
  state_->collect_and_inspect([&] {
    const std::lock_guard lock(state_->spaces.handles);
    walk_heap(state_->spaces, state_->mutator, walker);
  });
}

void Heap::add_observer(PauseObserver& observer) {
  const std::lock_guard lock(state_->observers_mutex);
  state_->observers.push_back(&observer);
}

void Heap::remove_observer(PauseObserver& observer) {
  const std::lock_guard lock(state_->observers_mutex);
  std::erase(state_->observers, &observer);
}

void Heap::add_memory_pressure(size_t size_in_bytes) {
  std::unique_lock lock(state_->mutex);
  state_->policy.add_native_pressure(size_in_bytes);
  if (state_->quiet_period.is_active() || !state_->policy.wants_major(state_->spaces.tenured_bytes())) return;
  state_->collect_unless_another_does(lock, {.cause = Cause::Budget});
}

Handle* Heap::new_handle(HandleKind kind, void* target, void* dependent) {
  return state_->spaces.handles.add(kind, target, dependent);
}

void Heap::free_handle(Handle* handle) { state_->spaces.handles.remove(handle); }

void Heap::register_finalizer(void* object, Finalization finalization) {
  state_->spaces.finalizables.add({address_of(object), finalization});
}

size_t Heap::condemn_critical_objects() {
  const std::lock_guard lock(state_->mutex);
  Finalizables& lists = state_->spaces.finalizables;
  lists.gather(state_->spaces.nursery);
  auto& [ordinary, critical] = lists.ready;
  ordinary.clear();
  for (std::vector<Finalizable>* list : {&lists.old, &lists.young}) {
    for (const Finalizable& entry : *list) {
      if (entry.finalization == Finalization::Critical) critical.push_back(entry.object);
    }
    list->clear();
  }
  return critical.size();
}

void* Heap::next_to_finalize() {
  const std::lock_guard lock(state_->mutex);
  for (std::deque<Address>& queue : state_->spaces.finalizables.ready) {
    while (!queue.empty()) {
      const Address object = queue.front();
      queue.pop_front();
      // An earlier finalizer may have disposed of it.
      const uint32_t flags = std::atomic_ref(header_flags(object)).fetch_and(~finalizer_suppressed_bit);
      if (!(flags & finalizer_suppressed_bit)) return as_pointer(object);
    }
  }
  return nullptr;
}

int Heap::generation_of(const void* object) const {
  if (barrier().is_old(object)) return 2;
  if (!barrier().is_young(object)) return -1;
  if (size_of(address_of(object)) >= large_object_size || state_->spaces.nursery.is_settled(address_of(object)))
    return 2;
  return state_->spaces.nursery.age_of(address_of(object)) == Nursery::Age::Aged ? 1 : 0;
}

uint64_t Heap::count_allocated_bytes() { return state_->count_allocated_bytes(); }

uint64_t Heap::collection_count(int generation) const { return state_->collector.ledger().count(generation); }

CollectionRecord Heap::last_collection(RecordKind kind) const {
  const std::lock_guard lock(state_->mutex);
  return state_->collector.ledger().last(kind);
}

Statistics Heap::statistics() const {
  const std::lock_guard lock(state_->mutex);
  const Spaces& spaces = state_->spaces;
  Statistics statistics = state_->collector.ledger().totals();
  // The count falls when a buffer is closed with room left in it, but no reader may see that.
  statistics.allocated_bytes = state_->reported_bytes =
      std::max(state_->reported_bytes, state_->allocated_bytes.load());
  statistics.young_bytes = spaces.nursery.fresh_bytes() + spaces.nursery.surviving_bytes();
  statistics.old_bytes = spaces.old.used_bytes() + spaces.nursery.settled_bytes();
  statistics.large_bytes = spaces.large.used_bytes();
  statistics.nursery_budget_bytes = state_->nursery_budget();
  statistics.limit_bytes = state_->policy.limit();
  statistics.pending_finalizers = spaces.finalizables.ready_count();
  return statistics;
}

}  // namespace hunch::gc
