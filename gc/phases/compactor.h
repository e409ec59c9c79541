#pragma once

#include "gc/phases/marker.h"

namespace hunch::gc {

enum class LargeObjects : bool { Stay, Move };

// Slides the old objects down, in one pause, in place of a sweep. An object's new address is its card's plus the live
// words before it there, so the heap is read only once. Workers each update the fields of a stretch, and move it
// while it is still in cache, once the stretches that it will land on have gone.
class Compactor {
 public:
  // The marker has finished in this pause.
  Compactor(Spaces& spaces, Workers& workers, const Marker& marker)
      : spaces_(spaces), old_(spaces.old), workers_(workers), marker_(marker) {}

  void run(Mutator& mutator, LargeObjects large_objects);

 private:
  static constexpr Address stays = 0;

  // Where each card's first live word goes.
  Address* destinations() const { return old_.marks_; }

  void plan(std::span<const Address> pinned);
  Address new_address(Address object) const;
  Address new_large_address(Address object) const;
  void update_large_objects();
  void update_and_move_old_objects();
  Address highest_destination(Range stretch) const;
  void update_fields(Range stretch);
  void move(Range stretch);
  void finish();
  void unsettle_nursery();

  template <typename Walk>
  void update_slots(Walk&& walk);

  Spaces& spaces_;
  OldSpace& old_;
  Workers& workers_;
  const Marker& marker_;
  LargeSpace::Moves large_moves_;
  std::vector<Range> holes_;
  Address planned_top_ = 0;
};

}  // namespace hunch::gc
