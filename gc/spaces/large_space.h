#pragma once

#include <atomic>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "gc/allocation_buffer.h"
#include "gc/object_model.h"

namespace hunch::gc {

// Large objects, and those allocated pinned. Each has a chunk of whole cards, and moves only if the program asks for
// that. An object is marked by the number of the trace, so no trace has to unmark them, and the sweep follows a little
// at a time. Only marking is thread-safe.
class LargeSpace {
 public:
  struct Allocation {
    Address object = 0;  // 0 if there was no room.
    Range to_zero;       // Left to the caller, who can do it without holding a lock.
  };

  // The first word of a chunk.
  struct ChunkHeader {
    uint32_t last_trace;  // That reached it, or that had ended when it was allocated.
    uint32_t is_pinned : 1;
    uint32_t scanned_slices : 31;  // The marker's.
  };

  explicit LargeSpace(Range range);

  static size_t chunk_size_for(size_t size_in_bytes) {
    return align_up(sizeof(ChunkHeader) + size_in_bytes, card_size);
  }
  static ChunkHeader& header_of(Address object) { return *reinterpret_cast<ChunkHeader*>(object - object_offset); }

  Range range() const { return range_; }
  Range used_range() const { return {range_.start, top_}; }
  size_t used_bytes() const { return used_bytes_; }
  size_t pinned_bytes() const { return pinned_bytes_; }  // Of those.

  // Memory from here on is zero, and is not resident.
  Address touched_top() const { return touched_top_; }

  // How far the top would have to rise for such an object: 0 if it fits a hole. It may sweep a little to find one.
  size_t growth_for(size_t size_in_bytes);

  Allocation allocate(size_t size_in_bytes, Placement placement);

  // The object whose chunk `byte` lies in, or 0.
  Address object_containing(Address byte) const;

  template <typename Visit>
  void for_each_object(Visit&& visit) const {
    for (const auto& [start, end] : chunks_) {
      if (!is_dead(start)) visit(start + object_offset);
    }
  }

  // The space is swept.
  void start_marking() { ++current_trace_; }

  bool is_marked(Address object) const {
    return std::atomic_ref(header_of(object).last_trace).load(std::memory_order_relaxed) == current_trace_;
  }

  // Returns false if it was marked already.
  bool mark(Address object) const {
    return !is_marked(object) &&
           std::atomic_ref(header_of(object).last_trace).exchange(current_trace_) != current_trace_;
  }

  // The unmarked objects are gone from now on. The sizes are of the others' chunks.
  void finish_marking(size_t live_bytes, size_t pinned_bytes);

  bool is_swept() const { return unswept_start_ == range_.end; }
  void sweep(size_t chunk_count);

  // The most that was allocated from one trace to the next, where earlier times count for less.
  size_t recent_demand() const { return recent_demand_; }

  // After a sweep: the larger free ranges, ascending.
  std::vector<Range> spare_ranges() const;

  // Gives the system back part of one, if that is still free. Parts of the last must come from its end downwards.
  void release(Range spare);

  // After a sweep: where each object would go if they slid down, but for those that stay. Both lists ascend.
  using Moves = std::vector<std::pair<Address, Address>>;
  Moves plan_compaction(std::span<const Address> pinned) const;
  void compact(const Moves& moves);

 private:
  using Chunks = std::map<Address, Address>;  // From start to end.

  static constexpr size_t object_offset = sizeof(ChunkHeader) + header_size;

  bool is_dead(Address start) const;
  Chunks::iterator free_chunk(Chunks::iterator chunk);

  Range range_;
  Chunks chunks_;
  std::set<std::pair<size_t, Address>> holes_;  // The size and start of all that lies between chunks.
  Address top_;
  Address touched_top_;
  Address unswept_start_;
  uint32_t current_trace_ = 0;
  uint32_t finished_trace_ = 0;
  size_t used_bytes_ = 0;
  size_t pinned_bytes_ = 0;
  size_t demand_ = 0;  // Since the last trace.
  size_t recent_demand_ = 0;
};

}  // namespace hunch::gc
