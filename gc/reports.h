#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <vector>

// What the heap tells of itself.
namespace hunch::gc {

class Annex;

struct Statistics {
  uint64_t collections;  // One for each pause.
  uint64_t major_collections;
  uint64_t concurrent_collections;  // Major ones whose marking outlasted a pause.
  uint64_t compactions;
  uint64_t defragmented_bytes;  // Moved a little at a time, between major collections.
  uint64_t age_nanoseconds;
  uint64_t pause_nanoseconds;  // From asking the threads to stop.
  uint64_t last_pause_nanoseconds;
  uint64_t longest_pause_nanoseconds;
  uint64_t work_nanoseconds;      // Of all workers in all pauses.
  uint64_t critical_nanoseconds;  // The part of that which no other worker could share.
  uint64_t allocated_bytes;       // Over the heap's life, counting the room that is still in buffers.
  uint64_t promoted_bytes;        // Over the heap's life.
  uint64_t young_bytes;           // These three are in use now, by live objects or dead.
  uint64_t old_bytes;
  uint64_t large_bytes;
  uint64_t nursery_budget_bytes;
  uint64_t limit_bytes;
  uint64_t pending_finalizers;
};

enum class Cause : uint8_t {
  Program,
  Budget,    // The nursery is full, or the tenured spaces have grown.
  Schedule,  // Work between pauses has caught up, or its time has come.
  Shortage,  // An allocation does not fit under the limit.
};

// In the order of .NET's generations.
enum class Part : uint8_t { Fresh, Aged, Old, Large, Pinned };

struct PartSize {
  uint64_t used_bytes;  // By objects, live or not yet found dead.
  uint64_t free_bytes;  // Between those, and not given back to the system.
};

using PartSizes = std::array<PartSize, 5>;  // By Part.

// One pause.
struct CollectionRecord {
  uint64_t index;  // From 1.
  int generation;  // 2 if it ended a major collection, 1 if it promoted aged objects or was asked to, and otherwise 0.
  Cause cause;
  bool started_major;
  bool was_concurrent;  // The major collection that it ended began in an earlier pause.
  bool compacted;
  std::chrono::steady_clock::time_point started;
  std::chrono::nanoseconds duration;
  std::chrono::nanoseconds first_duration;  // Of that earlier pause.
  PartSizes before;
  PartSizes after;
  uint64_t promoted_bytes;  // All that survived of what it collected.
  uint64_t committed_bytes;
  uint64_t pinned_objects;
  uint64_t handles;
  uint64_t pending_finalizers;
  double pause_share;     // Of the heap's life so far.
  double major_nearness;  // From 0 just after a major collection to 1 when the next is due.

  const PartSize& size_after(Part part) const { return after[static_cast<size_t>(part)]; }
};

// The first four values are those of CoreLib's GCKind.
enum class RecordKind : uint8_t { Any, Minor, BlockingMajor, ConcurrentMajor };

class PauseObserver {
 public:
  // Called by the thread that collected, once the others run again. It may be in the middle of an allocation, so this
  // must not allocate objects, wait for another thread, or add or remove an observer.
  virtual void pause_ended(const CollectionRecord& record) = 0;

  // Called on the same terms after a large object is allocated, with what `CollectionRecord::major_nearness` is now.
  virtual void large_space_grew(double /*major_nearness*/) {}

 protected:
  ~PauseObserver() = default;
};

// Is told of the whole heap with the threads stopped: first of each object with its references, and then of the roots.
// A reference may lead out of the heap, as to a string literal. It must not call the heap.
class HeapWalker {
 public:
  enum class RootKind : uint8_t { Mutator, MutatorPin, Handle, PinnedHandle, Finalization };

  virtual void visit_object(void* object, size_t size_in_bytes) = 0;
  virtual void visit_reference(void* target) = 0;  // Of the last object. It is not null.
  virtual void visit_root(RootKind kind, const void* slot, void* object) = 0;
  virtual void visit_dependent(const void* handle, void* target, void* dependent) = 0;

 protected:
  ~HeapWalker() = default;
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

}  // namespace hunch::gc
