// The allocating half of Heap::State.

#include <cstring>

#include "base/memory_reserve.h"
#include "gc/control/heap_state.h"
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

void* Heap::State::allocate(AllocationBuffer& buffer, size_t size, Placement placement, Contents contents) {
  if (size >= large_object_size || placement == Placement::Pinned)
    return allocate_large(buffer, size, placement, contents);
  if (void* object = buffer.try_allocate(size)) return object;
  const bool is_worth_skipping = contents == Contents::Arbitrary && size > max_inline_allocation_size;
  if (size <= buffer.room() && !is_worth_skipping) return zero_more_and_allocate(buffer, size);
  return allocate_young(buffer, size, contents);
}

void* Heap::State::allocate_young(AllocationBuffer& buffer, size_t size, Contents contents) {
  const MemoryReserveScope keeps_the_books_whole;
  const bool refills = size <= max_inline_allocation_size;
  Range piece;
  if (size < large_object_size)
    piece = spaces.nursery.take_from_lane(size, refills ? tuning::allocation_buffer_size : size);
  if (piece.size() == 0) piece = take_young(buffer, size);
  if (piece.size() == 0) return nullptr;

  const Address object = piece.start + header_size;
  if (!refills) {
    buffer.history->pieces.push_back(piece);
    count_allocation(buffer, piece.size());
    std::memset(as_pointer(piece.start), 0, contents == Contents::Zeroed ? piece.size() : array_prefix_size);
    return as_pointer(object);
  }
  close(buffer);
  buffer.history->start = piece.start;
  buffer.cursor = buffer.limit = object;
  buffer.end = piece.end + header_size;
  count_allocation(buffer, piece.size());
  return zero_more_and_allocate(buffer, size);
}

// The lane has run out, or the object is large. Returns nothing if the heap is full.
Range Heap::State::take_young(const AllocationBuffer& buffer, size_t size) {
  std::unique_lock lock(mutex);
  Nursery& nursery = spaces.nursery;
  nursery.close_lane();
  const bool refills = size <= max_inline_allocation_size;
  const bool was_quiet = quiet_period.is_active();
  const bool is_due = was_quiet
                          ? !quiet_period.allows_young(refills ? tuning::allocation_buffer_size - buffer.room() : size)
                          : is_nursery_full();
  if (is_due || policy.is_far_over_limit(spaces.tenured_bytes())) {
    collect_unless_another_does(lock, {.cause = Cause::Budget});
    if (!try_until_compacted(lock, [&] { return collector.reclaimer().has_room_for(0); })) return {};
  }

  const size_t usual = was_quiet ? tuning::allocation_buffer_size
                                 : std::min(tuning::allocation_buffer_size, nursery_budget() & ~size_t{7});
  const size_t preferred = refills ? std::max(size, usual) : size;
  spaces.has_had_young_large |= size >= large_object_size;
  Range piece;
  const auto take = [&] {
    nursery.close_lane();
    if (spaces.commit_ahead(preferred, 0)) piece = nursery.take(size, preferred);
    return piece.size() != 0;
  };
  if (!try_until_compacted(lock, take)) return {};
  if (size >= large_object_size) collector.note_young_large_object(size);
  // The room around pinned objects goes first, but to objects that fit it.
  if (!nursery.has_gap_for(std::min(size, max_inline_allocation_size))) open_lane();
  return piece;
}

void Heap::State::open_lane() {
  if (stress_ || quiet_period.is_active()) return;
  const size_t left = nursery_budget() - std::min(nursery_budget(), spaces.nursery.fresh_bytes());
  const size_t size =
      std::min(std::max(left / tuning::lanes_in_budget, tuning::shortest_lane), left) & -tuning::allocation_buffer_size;
  if (size != 0 && spaces.commit_ahead(size, 0)) spaces.nursery.open_lane(size);
}

void* Heap::State::allocate_large(AllocationBuffer& buffer, size_t size, Placement placement, Contents contents) {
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
  if (is_due) collect_unless_another_does(lock, {.cause = Cause::Budget});
  const auto fits = [&] {
    return collector.reclaimer().has_room_for(size) && spaces.commit_ahead(0, spaces.large.growth_for(size));
  };
  if (!try_until_compacted(lock, fits)) return nullptr;

  const LargeSpace::Allocation allocation = spaces.large.allocate(size, placement);
  if (allocation.object == 0) return nullptr;
  count_allocation(buffer, size);
  housekeeper.review_work();
  const double major_nearness = policy.major_nearness(spaces.tenured_bytes());
  lock.unlock();
  tell_observers([&](PauseObserver& observer) { observer.large_space_grew(major_nearness); });

  Range to_zero = allocation.to_zero;
  if (contents == Contents::Arbitrary) to_zero.end = allocation.object - header_size + array_prefix_size;
  if (to_zero.size() > tuning::most_to_zero_in_place) {
    release_pages(to_zero);
  } else {
    std::memset(as_pointer(to_zero.start), 0, to_zero.size());
  }
  return as_pointer(allocation.object);
}

bool Heap::State::try_until_compacted(std::unique_lock<PoliteMutex>& lock, FunctionRef<bool()> attempt) {
  if (attempt()) return true;
  lock.unlock();
  collect({Collection::Exhaustive, Cause::Shortage});
  lock.lock();
  return attempt();
}

void Heap::State::count_allocation(AllocationBuffer& buffer, size_t size) {
  buffer.taken_bytes += size;
  allocated_bytes += size;
}

void Heap::State::close(AllocationBuffer& buffer) {
  if (buffer.end == 0) return;
  buffer.history->pieces.push_back({buffer.history->start, buffer.cursor - header_size});
  count_allocation(buffer, -buffer.room());
  buffer.cursor = buffer.limit = buffer.end = 0;
}

void Heap::State::retire(AllocationBuffer& buffer) {
  close(buffer);
  spaces.nursery.add_pieces(buffer.history->pieces);
  buffer.history->pieces.clear();
}

bool Heap::State::is_nursery_full() const {
  const size_t overhead =
      std::min(spaces.finalizables.young_count() * tuning::finalizable_overhead, nursery_budget() / 4 * 3);
  return spaces.nursery.fresh_bytes() + overhead >= nursery_budget();
}

}  // namespace hunch::gc
