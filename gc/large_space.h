#pragma once

#include <map>

#include "gc/object_model.h"

namespace hunch::gc {

// Objects that never move: large ones, and those allocated pinned. Each has a chunk of whole cards, which starts with
// its mark word. Not thread-safe.
class LargeSpace {
 public:
  struct Allocation {
    Address object = 0;  // 0 if there was no room.
    Range to_zero;       // Left to the caller, who can do it without holding a lock.
  };

  explicit LargeSpace(Range range);

  Range range() const { return range_; }
  Range used_range() const { return {range_.start, top_}; }
  size_t used_bytes() const { return used_bytes_; }

  // Memory from here on is zero, and is not resident.
  Address touched_top() const { return touched_top_; }

  // How far the top would have to rise for such an object: 0 if it fits a hole.
  size_t growth_for(size_t size_in_bytes) const;

  Allocation allocate(size_t size_in_bytes);

  // The object whose chunk `byte` lies in, or 0.
  Address object_containing(Address byte) const;

  template <typename Visit>
  void for_each_object(Visit&& visit) const {
    for (const auto& [start, end] : chunks_) visit(start + object_offset);
  }

  void start_marking() const {
    for_each_object([](Address object) { mark_word(object) = 0; });
  }

  static bool is_marked(Address object) { return mark_word(object) != 0; }

  // Returns false if it was marked already.
  static bool mark(Address object) {
    if (is_marked(object)) return false;
    mark_word(object) = 1;
    return true;
  }

  // Frees the unmarked objects.
  void sweep();

  // After a sweep: the most that was allocated from one sweep to the next, where earlier times count for less.
  size_t recent_demand() const { return recent_demand_; }

  // After a sweep: gives the system back the free memory, but for the lowest `size_in_bytes`. Returns how
  // much stays resident, in use or not.
  size_t release_beyond(size_t size_in_bytes);

 private:
  static constexpr size_t object_offset = sizeof(Address) + header_size;

  static size_t chunk_size_for(size_t size_in_bytes);
  static Address& mark_word(Address object) { return *as_slot(object - object_offset); }

  Range range_;
  std::map<Address, Address> chunks_;     // From start to end.
  std::multimap<size_t, Address> holes_;  // From size to start.
  Address top_;
  Address touched_top_;
  size_t used_bytes_ = 0;
  size_t demand_ = 0;  // Since the last sweep.
  size_t recent_demand_ = 0;
};

}  // namespace hunch::gc
