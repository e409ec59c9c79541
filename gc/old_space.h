#pragma once

#include <bit>
#include <span>
#include <vector>

#include "base/function_ref.h"
#include "gc/card_table.h"

namespace hunch::gc {

// Where small objects go when they outlive the nursery.
//
// Two bitmaps describe it, each with a bit for every 8 bytes and so one word for every card. `starts` has the first
// bit of each object: it finds the objects on a dirty card or around a byref, and dead memory is never read. `live`
// has all the bits of each marked object. Sweeping only combines the two and lists the empty cards as holes. The gaps
// on other cards are not listed: until the next sweep, small objects find them as runs of zeros in `live`.
// Compacting slides objects down, and an object's new address is its card's plus the live words before it there.
// Marking fills a third table, since promotion goes on meanwhile, and that one then becomes `live`.
//
// Only collections use it.
class OldSpace {
 public:
  OldSpace(Range range, bool poisons);

  Range range() const { return range_; }
  Range used_range() const { return {range_.start, top_}; }
  size_t used_bytes() const { return used_bytes_ - (limit_ - cursor_); }

  // Memory from here on is zero, and is not resident.
  Address touched_top() const { return std::max(top_, touched_top_); }

  // Makes the tables ready for the space to grow over `range`. Returns false if the system refuses.
  bool commit_tables(Range range) const;

  // Returns the start of room for an object, which is not zeroed.
  [[gnu::always_inline]] Address allocate(size_t size_in_bytes) {
    Address start = cursor_;
    if (start + size_in_bytes <= limit_) [[likely]] {
      cursor_ = start + size_in_bytes;
    } else {
      start = allocate_elsewhere(size_in_bytes);
    }
    starts_[card_of(start)] |= bit_of(start);
    return start;
  }

  // The object that `byte` lies in, or 0.
  Address object_containing(Address byte) const;

  void prefetch_starts(Address card_start) const { __builtin_prefetch(&starts_[card_of(card_start)]); }

  void for_each_object(FunctionRef<void(Address)> visit) const;

  // Of the gaps that the last sweep left, how much promotion has passed over or done without.
  size_t wasted_bytes() const { return skipped_bytes_ + std::min(gap_bytes_, top_ - swept_top_); }

  void start_marking();

  bool is_marked(Address object) const { return marks_[card_of(object - header_size)] & bit_of(object - header_size); }

  // Returns false if it was marked already. Does not read the object: `mark_extent` must follow.
  bool mark(Address object) {
    uint64_t& word = marks_[card_of(object - header_size)];
    const uint64_t bit = bit_of(object - header_size);
    if (word & bit) return false;
    word |= bit;
    return true;
  }

  [[gnu::always_inline]] void mark_extent(Address object, size_t size_in_bytes) {
    const Address start = object - header_size;
    uint64_t* word = &marks_[card_of(start)];
    size_t first = start / 8 % 64;
    size_t count = size_in_bytes / 8;
    for (; first + count >= 64; first = 0) {
      *word++ |= ~uint64_t{0} << first;
      count -= 64 - first;
    }
    *word |= ((uint64_t{1} << count) - 1) << first;
  }

  // Those that lie on the card, in whole or in part. Every marked object has had its extent marked.
  template <typename Visit>
  void for_each_marked_object(Address card_start, Visit&& visit) const {
    const size_t card = card_of(card_start);
    const uint64_t starts = starts_[card] & marks_[card];
    if (marks_[card] & ~starts & 1) visit(object_containing(card_start));
    for_each_start(card_start, starts, visit);
  }

  void finish_marking() { std::swap(live_, marks_); }

  // After marking: the bytes on cards that are not empty.
  size_t occupied_bytes() const;

  // After marking, either sweep, or plan and then compact.
  void sweep(size_t live_bytes);

  // Decides where each object will go. The `pinned` objects, which ascend, stay, as do others that start on their
  // cards.
  void plan_compaction(std::span<const Address> pinned);

  // Between planning and compacting: the future of any value that a reference slot can hold.
  [[gnu::always_inline]] Address new_address(Address object) const {
    if (!range_.contains(object)) return object;
    const Address start = object - header_size;
    const size_t card = card_of(start);
    if (destinations()[card] == stays) return object;
    return destinations()[card] + size_t{8} * std::popcount(live_[card] & (bit_of(start) - 1)) + header_size;
  }

  void prefetch_new_address(Address object) const {
    if (!range_.contains(object)) return;
    __builtin_prefetch(&live_[card_of(object)]);
    __builtin_prefetch(&destinations()[card_of(object)]);
  }

  // Moves the objects, updates their fields and dirties the cards that they need.
  void compact(const Barrier& barrier);

  // After either: gives the system back the free memory, but for the `size_in_bytes` that will be used first.
  // Returns how much stays resident, in use or not.
  size_t release_beyond(size_t size_in_bytes);

 private:
  static constexpr Address stays = 0;

  // Where each card's first live word goes.
  Address* destinations() const { return marks_; }

  size_t card_of(Address address) const { return (address - range_.start) >> card_shift; }
  Address start_of(size_t card) const { return range_.start + (card << card_shift); }
  size_t used_cards() const { return card_of(align_up(top_, card_size)); }
  static uint64_t bit_of(Address address) { return uint64_t{1} << (address / 8 % 64); }

  template <typename Visit>
  static void for_each_start(Address card_start, uint64_t starts, Visit&& visit) {
    for (; starts != 0; starts &= starts - 1) visit(card_start + size_t{8} * std::countr_zero(starts) + header_size);
  }

  Address allocate_elsewhere(size_t size_in_bytes);
  Address allocate_in_hole(size_t size_in_bytes);
  Range take_gap();
  void poison_gaps() const;
  Range take_from_top(size_t size_in_bytes);
  void finish_collection(Address new_top);

  Range range_;
  os::Reservation tables_;
  uint64_t* starts_;
  uint64_t* live_;
  uint64_t* marks_;
  std::vector<Range> holes_;  // The lowest is last, and is used first.
  Address cursor_ = 0;
  Address limit_ = 0;
  Address top_;
  Address next_gap_;      // The search for gaps has come this far,
  Address swept_top_;     // and ends here.
  size_t gap_bytes_ = 0;  // In those that are left.
  size_t skipped_bytes_ = 0;
  Address touched_top_;
  Address planned_top_ = 0;
  size_t used_bytes_ = 0;
  bool poisons_;
};

}  // namespace hunch::gc
