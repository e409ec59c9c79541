#include "gc/spaces/old_allocator.h"

#include <utility>

#include "gc/tuning.h"

namespace hunch::gc {
namespace {

// An object this small fits any hole, and little is lost by leaving the rest of the last one behind.
constexpr size_t small_size = card_size / 2;

}  // namespace

bool OldAllocator::open_gap() {
  Range gap;
  while ((gap = space_.find_gap(stretch_)).size() == 0) {
    stretch_ = space_.take_gaps();
    if (stretch_.size() == 0) return false;
  }
  skipped_bytes_ += room_.size();
  taken_bytes_ += gap.size();
  room_ = gap;
  stretch_.start = gap.end;
  __builtin_prefetch(as_pointer(gap.end + card_size), 1);
  return true;
}

Address OldAllocator::allocate_elsewhere(size_t size_in_bytes) {
  if (size_in_bytes > small_size) return allocate_in_hole(size_in_bytes);
  for (int tried = 1; open_gap(); ++tried) {
    if (size_in_bytes <= room_.size()) return take_from(room_, size_in_bytes);
    if (tried == tuning::gaps_to_try) return allocate_in_hole(size_in_bytes);
  }
  room_ = space_.take_hole(card_size, tuning::old_growth_step);
  taken_bytes_ += room_.size();
  return take_from(room_, size_in_bytes);
}

// The piece that it asks for holds a whole number of such objects, since more are likely to come.
Address OldAllocator::allocate_in_hole(size_t size_in_bytes) {
  if (size_in_bytes > hole_.size()) {
    const Range rest{align_up(hole_.start, card_size), hole_.end};
    if (rest.size() != 0) space_.return_hole(rest);
    const size_t count = std::max<size_t>(tuning::old_growth_step / size_in_bytes, 1);
    hole_ = space_.take_hole(align_up(size_in_bytes, card_size), align_up(count * size_in_bytes, card_size));
    taken_bytes_ += hole_.size() - rest.size();
  }
  return take_from(hole_, size_in_bytes);
}

void OldAllocator::settle() {
  const size_t held_before = std::exchange(held_bytes_, room_.size() + hole_.size());
  space_.count_allocation(static_cast<ptrdiff_t>(std::exchange(taken_bytes_, 0) + held_before - held_bytes_),
                          std::exchange(skipped_bytes_, 0));
}

void OldAllocator::reset() {
  room_ = hole_ = stretch_ = {};
  held_bytes_ = 0;
}

}  // namespace hunch::gc
