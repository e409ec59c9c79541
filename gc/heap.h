#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "base/function_ref.h"
#include "gc/contract.h"
#include "gc/quiet_period.h"

// All that the collector offers. Objects are `void*` here: the address of the type pointer.
//
// Unless a function says otherwise, any thread that `Mutator::stop_threads` would wait for may call it.
namespace hunch::gc {

inline constexpr unsigned card_shift = 9;

// Objects of this many bytes and more may be born old, and move once at most. Smaller ones are always born young.
inline constexpr size_t large_object_size = 85000;

// The largest object, in bytes, that is worth trying to fit into an AllocationBuffer inline.
inline constexpr size_t max_inline_allocation_size = 8192;

// Young memory that one thread allocates from. The addresses are biased by the header's size, so `cursor` is the next
// object's reference.
struct AllocationBuffer {
  uintptr_t cursor = 0;
  uintptr_t limit = 0;  // The memory is zeroed this far.
  uintptr_t end = 0;
  uint64_t taken_bytes = 0;  // Over the buffer's life, counting the room that is still in it.
  size_t piece = 0;          // The nursery's name for the memory.

  // `size_in_bytes` is a multiple of 8. Returns null if there is no room.
  void* try_allocate(size_t size_in_bytes) {
    const uintptr_t object = cursor;
    if (object + size_in_bytes > limit) return nullptr;
    cursor = object + size_in_bytes;
    return reinterpret_cast<void*>(object);
  }

  size_t room() const { return end - cursor; }
  uint64_t allocated_bytes() const { return taken_bytes - room(); }
};

// The write barrier and its constants. It may be used in a leaf.
struct Barrier {
  uintptr_t old_start;
  uintptr_t old_size;
  // The values whose stores are recorded: young objects, or all but null while the heap is being marked. Only these two
  // ever change.
  uintptr_t watched_start;
  uintptr_t watched_size;
  uint8_t* cards;
  uintptr_t young_start;
  uintptr_t young_size;

  bool is_old(const void* address) const { return reinterpret_cast<uintptr_t>(address) - old_start < old_size; }
  bool is_young(const void* address) const { return reinterpret_cast<uintptr_t>(address) - young_start < young_size; }

  // Call after storing `value` at `slot`, which may be anywhere.
  void record_store(const void* slot, const void* value) const {
    if (!is_old(slot) || reinterpret_cast<uintptr_t>(value) - watched_start >= watched_size) return;
    uint8_t& card = cards[(reinterpret_cast<uintptr_t>(slot) - old_start) >> card_shift];
    std::atomic_ref(card).store(1, std::memory_order_relaxed);
  }

  // Call after writing a block that may hold references.
  void record_block(const void* start, size_t size_in_bytes) const;
};

// The first four values are those of CoreLib's GCHandleType.
enum class HandleKind : uint8_t {
  Weak,          // Cleared before its target is finalized.
  WeakTracking,  // Cleared once its target can no longer be resurrected.
  Strong,
  Pinned,
  Dependent,  // Like WeakTracking, and `dependent` lives as long as `target` does.
  Free,
};

// A root at a fixed address. Its fields are read directly, and null may be stored directly.
struct Handle {
  // Handles lie in aligned chunks, whose first byte does for them what a card does for fields.
  static constexpr uintptr_t chunk_size = 4096;

  void set_target(void* object) {
    std::atomic_ref(target).store(object, std::memory_order_release);
    record_store();
  }

  // Call after storing an object in either field by other means.
  void record_store() {
    bool& is_dirty = *reinterpret_cast<bool*>(reinterpret_cast<uintptr_t>(this) & ~(chunk_size - 1));
    std::atomic_ref(is_dirty).store(true, std::memory_order_relaxed);
  }

  void* target;
  void* dependent;
  HandleKind kind;
};

// What becomes of a registered object when it dies.
enum class Finalization : uint8_t {
  Ordinary,    // It comes out of `Heap::next_to_finalize`.
  Critical,    // Likewise, after the ordinary ones.
  FreeHandle,  // The collector frees the Handle in its first field, whose two low bits are flags, and keeps the lowest.
};

enum class Collection : uint8_t {
  Minor,       // The nursery alone.
  Major,       // Everything; compacts if the old space is fragmented.
  Compacting,  // Everything, and always compacts.
};

enum class Placement : uint8_t { Movable, Pinned };

// Arbitrary contents are only for arrays without references.
enum class Contents : uint8_t { Zeroed, Arbitrary };

struct HeapOptions {
  size_t limit_in_bytes = 0;    // 0 for the machine's memory, or most of the container's.
  size_t nursery_in_bytes = 0;  // 0 to adapt it to the program.
  bool is_concurrent = true;    // Mark a large heap while the program runs.
  bool stress = false;          // Collect often, verify the heap and poison what was vacated.
};

struct Statistics {
  uint64_t collections;  // Major ones included.
  uint64_t major_collections;
  uint64_t concurrent_collections;  // Major ones whose marking outlasted a pause.
  uint64_t compactions;
  uint64_t age_nanoseconds;
  uint64_t pause_nanoseconds;
  uint64_t last_pause_nanoseconds;
  uint64_t longest_pause_nanoseconds;
  uint64_t allocated_bytes;  // Over the heap's life, counting the room that is still in buffers.
  uint64_t promoted_bytes;   // Over the heap's life.
  uint64_t young_bytes;      // These three are in use now, by live objects or dead.
  uint64_t old_bytes;
  uint64_t large_bytes;
  uint64_t nursery_budget_bytes;
  uint64_t limit_bytes;
  uint64_t pending_finalizers;
};

// Why an annex is alive: a chain of objects and annexes from a root.
struct Path {
  enum class Origin : uint8_t { Mutator, Handle, Finalization, Hold };

  struct Step {
    void* address;  // An object, or an address in `annex` if that is set.
    Annex* annex;
    const void* slot;  // Where the root or the step before holds it. Null for RootVisitor::visit_address.
  };

  Origin origin{};
  std::vector<Step> steps;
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

  // Does it all in one pause.
  void collect(Collection collection);

  // The answer to `Mutator::collection_became_due`.
  void collect_if_due();

  // Whether major collections that start from now on may mark while the program runs.
  void set_concurrent(bool is_concurrent);
  bool is_concurrent() const;

  // Ends the heap's own thread for good. Any thread may call it.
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

  // Two of the statistics, without the lock that the rest take.
  uint64_t collection_count(bool only_major) const;

  // Over the heap's life, exactly. Stops the other threads.
  uint64_t count_allocated_bytes();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace hunch::gc
