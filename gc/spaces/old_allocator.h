#pragma once

#include "gc/spaces/old_space.h"

namespace hunch::gc {

// One worker's way into the old space. Small objects fill the gaps between the living, and others go to holes. It keeps
// what it has taken from one collection to the next.
class alignas(cache_line_size) OldAllocator {
 public:
  explicit OldAllocator(OldSpace& space) : space_(space) {}

  // Returns the start of room for an object, which is not zeroed. `OldSpace::add_object` must follow, or `take_back`.
  [[gnu::always_inline]] Address allocate(size_t size_in_bytes) {
    if (size_in_bytes > room_.size()) [[unlikely]]
      return allocate_elsewhere(size_in_bytes);
    return take_from(room_, size_in_bytes);
  }

  // Undoes the last allocation.
  void take_back(Address start, size_t size_in_bytes) {
    (room_.start == start + size_in_bytes ? room_ : hole_).start = start;
  }

  // Brings the space's figures up to date. No other worker is running.
  void settle();

  // Forgets what it holds, which then lies idle until the next sweep. It has settled.
  void reset();

 private:
  static Address take_from(Range& room, size_t size_in_bytes) {
    room.start += size_in_bytes;
    return room.start - size_in_bytes;
  }

  Address allocate_elsewhere(size_t size_in_bytes);
  Address allocate_in_hole(size_t size_in_bytes);
  bool open_gap();

  OldSpace& space_;
  Range room_;              // A gap, or a piece of a hole once there are none.
  Range hole_;              // For what does not fit there.
  Range stretch_;           // Where to look for the next gap.
  size_t taken_bytes_ = 0;  // These two are since it last settled,
  size_t skipped_bytes_ = 0;
  size_t held_bytes_ = 0;  // and this was in `room_` and `hole_` then.
};

}  // namespace hunch::gc
