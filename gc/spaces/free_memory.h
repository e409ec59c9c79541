#pragma once

#include <array>
#include <vector>

#include "gc/object_model.h"

namespace hunch::gc {

// What a sweep of the old space has found. A "hole" is a run of empty cards. The gaps on other cards are too many to
// list, so it lists the stretches that have enough of them. Not thread-safe.
class FreeMemory {
 public:
  void clear();

  // A sweep adds them in ascending order. A hole that comes later is smaller than a wide one.
  void add_hole(Range hole);
  void add_gaps(Range stretch, size_t free_bytes);

  // From the smallest hole that has `least` bytes, takes up to `most`. Both are whole cards. Empty if none has.
  Range take_hole(size_t least, size_t most);

  // The lowest stretch. Empty if none is left.
  Range take_gaps();

  size_t free_bytes() const { return free_bytes_; }

  // Ascending, which is the order of use.
  std::span<const Range> wide_holes() const { return std::span(wide_).subspan(next_wide_); }

 private:
  static constexpr size_t wide_cards = 256;

  struct Gaps {
    Range stretch;
    size_t free_bytes;
  };

  std::array<std::vector<Address>, wide_cards> narrow_;  // The starts of the holes of so many cards.
  std::array<uint64_t, wide_cards / 64> has_narrow_{};
  std::vector<Range> wide_;
  size_t next_wide_ = 0;
  std::vector<Gaps> gaps_;
  size_t next_gaps_ = 0;
  size_t free_bytes_ = 0;
};

}  // namespace hunch::gc
