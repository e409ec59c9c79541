// Allocation, and the way into a pause. What happens in one is the Collector's.
//
// One mutex guards the heap's own state. No thread stops while holding it, so a collection can always take it.

#include "gc/heap.h"

#include <cstring>
#include <mutex>
#include <optional>
#include <utility>

#include "base/memory_reserve.h"
#include "gc/collector.h"
#include "gc/find_path.h"
#include "gc/policy.h"
#include "gc/spaces.h"
#include "gc/tuning.h"

namespace hunch::gc {
namespace {

constexpr size_t array_prefix_size = 24;  // The header, the type and the length.

// A buffer is zeroed a little at a time, while the next step is fetched. The cache misses then overlap the program's
// own work, which makes a nursery larger than the cache almost as fast as a small one. The buffer has room for `size`.
void* zero_more_and_allocate(AllocationBuffer& buffer, size_t size) {
  const Address limit = std::min(buffer.cursor + size + tuning::zeroing_step, buffer.end);
  std::memset(as_pointer(buffer.limit - header_size), 0, limit - buffer.limit);
  buffer.limit = limit;
  for (size_t ahead = 0; ahead < tuning::zeroing_step; ahead += cache_line_size)
    __builtin_prefetch(as_pointer(limit + ahead), 1);
  return buffer.try_allocate(size);
}

}  // namespace

void Barrier::record_block(const void* start, size_t size_in_bytes) const {
  if (!is_old(start) || size_in_bytes == 0) return;
  const size_t offset = address_of(start) - old_start;
  const size_t first = offset >> card_shift;
  const size_t last = (offset + size_in_bytes - 1) >> card_shift;
  cards[first] = cards[last] = 1;
  if (last - first > 1) std::memset(cards + first, 1, last - first);
}

class Heap::State {
 public:
  State(Mutator& mutator, const HeapOptions& options)
      : policy(options),
        spaces(policy.limit(), options.stress),
        collector(spaces, policy, mutator, options.stress),
        mutator_(mutator) {}

  void* allocate_young(AllocationBuffer& buffer, size_t size, Contents contents) {
    const MemoryReserveScope keeps_the_books_whole;
    std::unique_lock lock(mutex);
    const bool was_quiet = quiet_period.is_active();
    const bool is_due = was_quiet ? !quiet_period.allows_young(size <= max_inline_allocation_size
                                                                   ? tuning::allocation_buffer_size - buffer.room()
                                                                   : size)
                                  : is_nursery_full();
    if (is_due || policy.is_far_over_limit(spaces.tenured_bytes())) {
      collect_unless_another_does(lock, Cause::Budget);
      if (!try_until_compacted(lock, [&] { return collector.has_room_for(0); })) return nullptr;
    }

    const bool refills = size <= max_inline_allocation_size;
    const size_t usual = was_quiet ? tuning::allocation_buffer_size
                                   : std::min(tuning::allocation_buffer_size, nursery_budget() & ~size_t{7});
    const size_t preferred = refills ? std::max(size, usual) : size;
    size_t name = 0;
    const auto open_piece = [&] {
      if (!spaces.commit_ahead(preferred, 0)) return false;
      name = spaces.nursery.open_piece(size, preferred);
      return spaces.nursery.piece(name).size() != 0;
    };
    if (!try_until_compacted(lock, open_piece)) return nullptr;
    const Range piece = spaces.nursery.piece(name);
    const Address object = piece.start + header_size;
    if (refills) {
      close(buffer);
      buffer.piece = name;
      buffer.cursor = buffer.limit = object;
      buffer.end = piece.end + header_size;
    }
    if (size >= large_object_size) collector.note_young_large_object(size);
    count_allocation(buffer, piece.size());
    lock.unlock();

    if (refills) return zero_more_and_allocate(buffer, size);
    std::memset(as_pointer(piece.start), 0, contents == Contents::Zeroed ? piece.size() : array_prefix_size);
    return as_pointer(object);
  }

  void* allocate_large(AllocationBuffer& buffer, size_t size, Placement placement, Contents contents) {
    const MemoryReserveScope keeps_the_books_whole;
    std::unique_lock lock(mutex);
    if (size > policy.limit()) return nullptr;
    // Pinned objects stay in the nursery, and must not fill it.
    if (placement == Placement::Movable && policy.starts_young(size) && !quiet_period.is_active() &&
        spaces.nursery.surviving_bytes() < policy.nursery_size()) {
      lock.unlock();
      return allocate_young(buffer, size, contents);
    }
    const bool is_due =
        quiet_period.is_active() ? !quiet_period.allows_large(size) : policy.wants_major(spaces.tenured_bytes());
    if (is_due) collect_unless_another_does(lock, Cause::Budget);
    const auto fits = [&] {
      return collector.has_room_for(size) && spaces.commit_ahead(0, spaces.large.growth_for(size));
    };
    if (!try_until_compacted(lock, fits)) return nullptr;

    const LargeSpace::Allocation allocation = spaces.large.allocate(size);
    if (allocation.object == 0) return nullptr;
    count_allocation(buffer, size);
    collector.watch_size();
    lock.unlock();

    Range to_zero = allocation.to_zero;
    if (contents == Contents::Arbitrary) to_zero.end = allocation.object - header_size + array_prefix_size;
    if (to_zero.size() > tuning::most_to_zero_in_place) {
      release_pages(to_zero);
    } else {
      std::memset(as_pointer(to_zero.start), 0, to_zero.size());
    }
    return as_pointer(allocation.object);
  }

  // Does nothing if the budgets are renewed before the threads have stopped.
  void collect_unless_another_does(std::unique_lock<std::mutex>& lock, Cause cause) {
    const uint64_t seen = renewals;
    lock.unlock();
    collect(Collection::Minor, cause, seen, [] {});
    lock.lock();
  }

  void collect(Collection collection, Cause cause) {
    collect(collection, cause, {}, [] {});
  }

  void explain(Annex& annex, FunctionRef<void(const Path&)> read) {
    collect(Collection::Major, Cause::Program, {}, [&] { read(find_path(spaces, mutator_, annex)); });
  }

  void collect(Collection collection, Cause cause, std::optional<uint64_t> unless_after,
               FunctionRef<void()> before_resuming) {
    const MemoryReserveScope cannot_fail;
    mutator_.stop_threads();
    std::unique_lock lock(mutex);
    const size_t waiting = pending_finalizers();
    const bool collects = !unless_after || *unless_after == renewals;
    const bool was_major = collects && collect_while_stopped(collection, cause);
    const bool found_more = pending_finalizers() > waiting;
    lock.unlock();
    if (was_major) mutator_.annexes_were_traced();
    before_resuming();
    mutator_.resume_threads();
    if (found_more) mutator_.finalizers_became_ready();
  }

  uint64_t count_allocated_bytes() {
    mutator_.stop_threads();
    std::unique_lock lock(mutex);
    uint64_t count = allocated_bytes;
    for (const AllocationBuffer* buffer : buffers) count -= buffer->room();
    lock.unlock();
    mutator_.resume_threads();
    return count;
  }

  void close(AllocationBuffer& buffer) {
    if (buffer.end == 0) return;
    spaces.nursery.close_piece(buffer.piece, buffer.cursor - header_size);
    buffer.taken_bytes -= buffer.room();
    allocated_bytes -= buffer.room();
    buffer.cursor = buffer.limit = buffer.end = 0;
  }

  size_t nursery_budget() const { return policy.nursery_budget(spaces.nursery.surviving_bytes()); }
  size_t pending_finalizers() const { return spaces.ready_to_finalize[0].size() + spaces.ready_to_finalize[1].size(); }

  std::mutex mutex;
  Policy policy;
  QuietPeriod quiet_period;
  Spaces spaces;
  Collector collector;
  std::vector<AllocationBuffer*> buffers;
  uint64_t allocated_bytes = 0;
  uint64_t reported_bytes = 0;
  uint64_t renewals = 0;  // Of the allocation budgets, by a collection or by the start of a quiet period.

 private:
  void count_allocation(AllocationBuffer& buffer, size_t size) {
    buffer.taken_bytes += size;
    allocated_bytes += size;
  }

  bool is_nursery_full() const {
    const size_t overhead =
        std::min(spaces.young_finalizables.size() * tuning::finalizable_overhead, nursery_budget() / 4 * 3);
    return spaces.nursery.fresh_bytes() + overhead >= nursery_budget();
  }

  bool try_until_compacted(std::unique_lock<std::mutex>& lock, FunctionRef<bool()> attempt) {
    if (attempt()) return true;
    lock.unlock();
    collect(Collection::Compacting, Cause::Shortage);
    lock.lock();
    return attempt();
  }

  // Returns whether a major collection ended.
  bool collect_while_stopped(Collection collection, Cause cause) {
    quiet_period.end();
    for (AllocationBuffer* buffer : buffers) close(*buffer);
    ++renewals;
    try {
      return collector.collect({collection, cause, cause == Cause::Budget && is_nursery_full(), allocated_bytes});
    } catch (const std::bad_alloc&) {
      die_for_lack_of_memory();
    }
  }

  Mutator& mutator_;
};

Heap::Heap(Mutator& mutator, const HeapOptions& options) : state_(std::make_unique<State>(mutator, options)) {}

Heap::~Heap() = default;

const Barrier& Heap::barrier() const { return state_->collector.barrier(); }

void Heap::add_buffer(AllocationBuffer& buffer) {
  const std::lock_guard lock(state_->mutex);
  state_->buffers.push_back(&buffer);
}

void Heap::remove_buffer(AllocationBuffer& buffer) {
  const std::lock_guard lock(state_->mutex);
  state_->close(buffer);
  std::erase(state_->buffers, &buffer);
}

void* Heap::allocate(AllocationBuffer& buffer, size_t size_in_bytes, Placement placement, Contents contents) {
  if (size_in_bytes >= large_object_size || placement == Placement::Pinned) {
    return state_->allocate_large(buffer, size_in_bytes, placement, contents);
  }
  if (void* object = buffer.try_allocate(size_in_bytes)) return object;
  const bool is_worth_skipping = contents == Contents::Arbitrary && size_in_bytes > max_inline_allocation_size;
  if (size_in_bytes <= buffer.room() && !is_worth_skipping) return zero_more_and_allocate(buffer, size_in_bytes);
  return state_->allocate_young(buffer, size_in_bytes, contents);
}

void Heap::collect(Collection collection) { state_->collect(collection, Cause::Program); }

void Heap::collect_if_due() {
  std::unique_lock lock(state_->mutex);
  if (state_->collector.is_due() && !state_->quiet_period.is_active())
    state_->collect_unless_another_does(lock, Cause::Schedule);
}

void Heap::set_concurrent(bool is_concurrent) {
  const std::lock_guard lock(state_->mutex);
  state_->policy.set_concurrent(is_concurrent);
}

bool Heap::is_concurrent() const {
  const std::lock_guard lock(state_->mutex);
  return state_->policy.is_concurrent();
}

void Heap::stop_background_work() { state_->collector.stop_background_work(); }

QuietPeriod::Start Heap::start_quiet_period(size_t young_bytes, size_t large_bytes) {
  if (is_in_quiet_period()) return QuietPeriod::Start::AlreadyStarted;
  if (young_bytes > gigabyte || std::max(young_bytes, large_bytes) > state_->policy.limit())
    return QuietPeriod::Start::NotEnoughMemory;
  collect(Collection::Major);
  const std::lock_guard lock(state_->mutex);
  if (state_->quiet_period.is_active()) return QuietPeriod::Start::AlreadyStarted;
  if (state_->spaces.tenured_bytes() + large_bytes > state_->policy.limit()) return QuietPeriod::Start::NotEnoughMemory;
  // Threads take young memory a buffer at a time.
  state_->quiet_period.start(young_bytes + young_bytes / 20 + state_->buffers.size() * tuning::allocation_buffer_size,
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

void Heap::explain(Annex& annex, FunctionRef<void(const Path&)> read) { state_->explain(annex, read); }

void Heap::add_memory_pressure(size_t size_in_bytes) {
  std::unique_lock lock(state_->mutex);
  state_->policy.add_native_pressure(size_in_bytes);
  if (state_->quiet_period.is_active() || !state_->policy.wants_major(state_->spaces.tenured_bytes())) return;
  state_->collect_unless_another_does(lock, Cause::Budget);
}

Handle* Heap::new_handle(HandleKind kind, void* target, void* dependent) {
  const std::lock_guard lock(state_->mutex);
  return state_->spaces.handles.add(kind, target, dependent);
}

void Heap::free_handle(Handle* handle) {
  const std::lock_guard lock(state_->mutex);
  state_->spaces.handles.remove(handle);
}

void Heap::register_finalizer(void* object, Finalization finalization) {
  const std::lock_guard lock(state_->mutex);
  Spaces& spaces = state_->spaces;
  auto& list = spaces.barrier.is_young(object) ? spaces.young_finalizables : spaces.old_finalizables;
  list.push_back({address_of(object), finalization});
}

size_t Heap::condemn_critical_objects() {
  const std::lock_guard lock(state_->mutex);
  Spaces& spaces = state_->spaces;
  auto& [ordinary, critical] = spaces.ready_to_finalize;
  ordinary.clear();
  for (std::vector<Finalizable>* list : {&spaces.old_finalizables, &spaces.young_finalizables}) {
    for (const Finalizable& entry : *list) {
      if (entry.finalization == Finalization::Critical) critical.push_back(entry.object);
    }
    list->clear();
  }
  return critical.size();
}

void* Heap::next_to_finalize() {
  const std::lock_guard lock(state_->mutex);
  for (std::deque<Address>& queue : state_->spaces.ready_to_finalize) {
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
  if (size_of(address_of(object)) >= large_object_size) return 2;
  return state_->spaces.nursery.age_of(address_of(object)) == Nursery::Age::Aged ? 1 : 0;
}

uint64_t Heap::count_allocated_bytes() { return state_->count_allocated_bytes(); }

uint64_t Heap::collection_count(bool only_major) const { return state_->collector.count(only_major); }

Statistics Heap::statistics() const {
  const std::lock_guard lock(state_->mutex);
  const Spaces& spaces = state_->spaces;
  Statistics statistics = state_->collector.totals();
  // The count falls when a buffer is closed with room left in it, but no reader may see that.
  statistics.allocated_bytes = state_->reported_bytes = std::max(state_->reported_bytes, state_->allocated_bytes);
  statistics.young_bytes = spaces.nursery.fresh_bytes() + spaces.nursery.surviving_bytes();
  statistics.old_bytes = spaces.old.used_bytes();
  statistics.large_bytes = spaces.large.used_bytes();
  statistics.nursery_budget_bytes = state_->nursery_budget();
  statistics.limit_bytes = state_->policy.limit();
  statistics.pending_finalizers = state_->pending_finalizers();
  return statistics;
}

}  // namespace hunch::gc
