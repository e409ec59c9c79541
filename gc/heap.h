#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "base/function_ref.h"
#include "gc/allocation_buffer.h"
#include "gc/barrier.h"
#include "gc/contract.h"
#include "gc/handle.h"
#include "gc/quiet_period.h"
#include "gc/reports.h"

// All that the collector offers. Objects are `void*` here: the address of the type pointer.
//
// Unless a function says otherwise, any thread that `Mutator::stop_threads` would wait for may call it.
namespace hunch::gc {

// What becomes of a registered object when it dies.
enum class Finalization : uint8_t {
  Ordinary,    // It comes out of `Heap::next_to_finalize`.
  Critical,    // Likewise, after the ordinary ones.
  FreeHandle,  // The collector frees the Handle in its first field, whose two low bits are flags, and keeps the lowest.
};

// From Major on, a collection finds all that is dead, in one pause.
enum class Collection : uint8_t {
  Fresh,       // What was allocated since the last collection, and the aged objects too if they are many.
  Minor,       // The nursery.
  Concurrent,  // Likewise, and a major collection starts, unless one is under way.
  Major,       // Everything. It compacts if the old space is fragmented.
  Compacting,  // Everything, and it always compacts.
  Exhaustive,  // Likewise with large objects, and it empties the nursery and gives all free memory back.
};

enum class Latency : uint8_t {
  Usual,
  Low,               // The pause target is much shorter, unless one has been set.
  LowWithoutMajors,  // Likewise, and the heap starts no major collection while it has plenty of room.
};

struct HeapOptions {
  size_t limit_in_bytes = 0;    // 0 for the machine's memory, or most of the container's.
  size_t nursery_in_bytes = 0;  // 0 to adapt it to the program.
  unsigned workers = 0;         // Threads that share a pause. 0 follows the processors.
  bool is_server = false;       // Throughput counts for more than pauses.
  bool is_concurrent = true;    // Bound the pauses, and mark while the program runs.
  // Collect often, verify the heap and poison what was vacated. The run can be repeated unless `workers` is over 1.
  bool stress = false;
};

class AnnexTable;

class Heap {
 public:
  // Throws std::bad_alloc if the address space cannot be reserved.
  Heap(Mutator& mutator, const HeapOptions& options);
  ~Heap();

  // The Mutator hears when it changes.
  const Barrier& barrier() const;

  // Each thread registers its buffer before it allocates. These two must not run during a collection.
  void add_buffer(AllocationBuffer& buffer);
  void remove_buffer(AllocationBuffer& buffer);

  // Returns memory for an object, or null if the heap is full. May collect. `size_in_bytes` is a multiple
  // of 8. The caller sets the type and the component count before it can next be stopped.
  void* allocate(AllocationBuffer& buffer, size_t size_in_bytes, Placement placement = Placement::Movable,
                 Contents contents = Contents::Zeroed);

  void collect(Collection collection);

  // Whether the next major collection that has one pause is to compact the large objects too.
  void set_compacts_large_once(bool compacts);
  bool compacts_large_once() const;

  // Whether most of the allocation that brings on such a collection has been done.
  bool is_nearly_due(Collection collection) const;

  // Spends up to so long on work that would otherwise come at a worse time. Returns whether more is worth doing.
  bool collect_for(std::chrono::microseconds time);

  // The answer to `Mutator::collection_became_due`.
  void collect_if_due();

  // Whether major collections that start from now on may mark while the program runs.
  void set_concurrent(bool is_concurrent);
  bool is_concurrent() const;

  // How long a pause that the program does not ask for should take at most. Zero leaves that to the heap.
  void set_pause_target(std::chrono::microseconds target);

  void set_latency(Latency latency);

  // 0 for the machine's memory, or most of the container's. Returns false, and does nothing, if more is in use.
  bool set_limit(size_t limit_in_bytes);

  // Ends the heap's own threads for good. Any thread may call it.
  void stop_background_work();

  // Collects, and then not again until the program has allocated more than either size in that kind of object.
  QuietPeriod::Start start_quiet_period(size_t young_bytes, size_t large_bytes);
  QuietPeriod::Watch watch_quiet_period(size_t threshold_in_bytes, QuietPeriod::Alarm alarm);
  bool end_quiet_period();  // Returns whether there was one.
  bool is_in_quiet_period() const;

  AnnexTable& annexes();

  // Runs a major collection and, with the threads still stopped, calls `read` with a shortest path to `annex`. The
  // path has no steps if there is none.
  void explain(Annex& annex, FunctionRef<void(const Path&)> read);

  // Runs a major collection, and shows `walker` what is left.
  void walk(HeapWalker& walker);

  // Any thread may call these. No call to the observer is under way once it has been removed.
  void add_observer(PauseObserver& observer);
  void remove_observer(PauseObserver& observer);

  // Counts native memory that dead objects may be holding towards the next major collection.
  void add_memory_pressure(size_t size_in_bytes);

  Handle* new_handle(HandleKind kind, void* target, void* dependent = nullptr);
  void free_handle(Handle* handle);

  void register_finalizer(void* object, Finalization finalization);
  void* next_to_finalize();  // Null if there is none.

  // For the end of a heap. Makes every critical object wait to be finalized, and no other. Returns how many wait.
  size_t condemn_critical_objects();

  // 0 for a new object, 1 for one that has survived in the nursery, 2 for an old or large one, -1 outside the heap.
  int generation_of(const void* object) const;

  Statistics statistics() const;

  // All zeros if there has been none.
  CollectionRecord last_collection(RecordKind kind) const;

  // Of the collections of that generation or an older one. It takes no lock.
  uint64_t collection_count(int generation) const;

  // Over the heap's life, exactly. Stops the other threads.
  uint64_t count_allocated_bytes();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace hunch::gc
