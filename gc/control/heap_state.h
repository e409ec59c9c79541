#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "gc/control/collector.h"
#include "gc/control/housekeeper.h"
#include "gc/heap.h"

namespace hunch::gc {

// Where the objects lie that a thread has allocated since the last collection. Only it and a pause use this.
struct BufferHistory {
  AllocationBuffer* buffer;
  Address start = 0;  // Of the piece that is in the buffer.
  std::vector<Range> pieces{};
};

// Allocation, and the way into a pause. What happens in one is the Collector's.
//
// One mutex guards the heap's own state. No thread stops while holding it, so a collection can always take it. Small
// objects, handles and finalizers need it only a few times between two collections.
class Heap::State {
 public:
  State(Mutator& mutator, const HeapOptions& options);

  void* allocate(AllocationBuffer& buffer, size_t size, Placement placement, Contents contents);

  // Both need the mutex, or the threads stopped.
  void retire(AllocationBuffer& buffer);
  bool is_nursery_full() const;

  void collect(const Collector::Request& request);

  // Calls `inspect` before the threads resume.
  void collect_and_inspect(FunctionRef<void()> inspect);

  // Does nothing if the budgets are renewed before the threads have stopped.
  void collect_unless_another_does(std::unique_lock<PoliteMutex>& lock, const Collector::Request& request);

  bool collect_for(Clock::duration time);
  uint64_t count_allocated_bytes();

  size_t nursery_budget() const { return policy.nursery_budget(spaces.nursery.surviving_bytes()); }

  Mutator& mutator;
  PoliteMutex mutex;
  Policy policy;
  QuietPeriod quiet_period;
  Spaces spaces;
  Collector collector;
  Housekeeper housekeeper;  // After what its thread uses.
  std::vector<std::unique_ptr<BufferHistory>> histories;
  uint64_t reported_bytes = 0;
  uint64_t renewals = 0;  // Of the allocation budgets, by a collection or by the start of a quiet period.
  std::mutex observers_mutex;
  std::vector<PauseObserver*> observers;
  alignas(cache_line_size) std::atomic<uint64_t> allocated_bytes = 0;

 private:
  void* allocate_young(AllocationBuffer& buffer, size_t size, Contents contents);
  void* allocate_large(AllocationBuffer& buffer, size_t size, Placement placement, Contents contents);
  Range take_young(const AllocationBuffer& buffer, size_t size);
  void open_lane();
  void close(AllocationBuffer& buffer);
  void count_allocation(AllocationBuffer& buffer, size_t size);
  bool try_until_compacted(std::unique_lock<PoliteMutex>& lock, FunctionRef<bool()> attempt);

  void pause(const Collector::Request& request, std::optional<uint64_t> unless_after, FunctionRef<void()> inspect);
  CollectionRecord collect_while_stopped(const Collector::Request& request, Clock::time_point started);
  void tell_observers(FunctionRef<void(PauseObserver&)> tell);
  bool try_spare_pause(Clock::time_point deadline);

  const bool stress_;
  uint64_t allocated_at_spare_time_ = 0;
};

}  // namespace hunch::gc
