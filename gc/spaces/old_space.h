#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <span>
#include <vector>

#include "base/function_ref.h"
#include "base/os_memory.h"
#include "gc/spaces/free_memory.h"
#include "gc/spaces/pages.h"
#include "gc/work/spin_lock.h"

namespace hunch::gc {

// Whether other workers may be changing the same memory.
enum class Sharing : bool { Alone, Shared };

// Where small objects go when they outlive the nursery.
//
// Two bitmaps describe it, each with a bit for every 8 bytes and so one word for every card. `starts` has the first
// bit of each object: it finds the objects on a card or around a byref, and dead memory is never read. `live` has all
// the bits of each object that the last trace reached, so its zeros are the gaps. Marking fills a third table, since
// promotion goes on meanwhile, and that one then becomes `live`. The sweep follows a little at a time, and reads
// only the tables.
//
// Only collections change it.
class OldSpace {
 public:
  // Memory is defragmented and given back in these.
  static constexpr size_t region_size = os::huge_page_size;

  OldSpace(Range range, bool poisons);

  Range range() const { return range_; }
  Range used_range() const { return {range_.start, top_.load(std::memory_order_relaxed)}; }
  size_t used_bytes() const { return used_bytes_; }

  size_t free_bytes() const { return free_.free_bytes(); }  // That the sweep has found, and that are left.

  // Memory from here on is zero, and is not resident.
  Address touched_top() const { return std::max(used_range().end, touched_top_); }

  // Makes the tables ready for the space to grow over `range`. Returns false if the system refuses.
  bool commit_tables(Range range) const;

  // The parts of the tables that describe `cards`.
  std::array<Range, 3> tables_of(Range cards) const;

  // Finding objects

  // The object that `byte` lies in, or 0.
  Address object_containing(Address byte) const;

  void prefetch_starts(Address card_start) const { __builtin_prefetch(&starts_[card_of(card_start)]); }

  // Those that start in `cards`.
  void for_each_object(Range cards, FunctionRef<void(Address)> visit) const;
  void for_each_object(FunctionRef<void(Address)> visit) const { for_each_object(used_range(), visit); }

  // Allocation: see OldAllocator. Workers may call these together.

  Range take_gaps();
  Range take_hole(size_t least, size_t most);  // Whole cards. It never fails.
  void return_hole(Range hole);

  // The first gap in `stretch`, or nothing.
  Range find_gap(Range stretch) const;

  // Makes an object that has been copied in visible. One worker has the rest of that card.
  [[gnu::always_inline]] void add_object(Address start) {
    const std::atomic_ref word(starts_[card_of(start)]);
    word.store(word.load(std::memory_order_relaxed) | bit_of(start), std::memory_order_release);
  }

  void count_allocation(ptrdiff_t used_bytes, size_t skipped_bytes);

  // Of what the last sweep found free, how much promotion has passed over or done without.
  size_t wasted_bytes() const;

  // The memory that is likely to be used next and may not be resident, in whole regions.
  Range reserve_next(size_t size_in_bytes);

  // Marking. The space is swept.

  bool is_marked(Address object) const { return marks_at(object - header_size) & bit_of(object - header_size); }

  // Returns false if it was marked already. Does not read the object: `mark_extent` must follow.
  [[gnu::always_inline]] bool mark(Address object, Sharing sharing) {
    const uint64_t bit = bit_of(object - header_size);
    if (marks_at(object - header_size) & bit) return false;
    uint64_t& word = marks_[card_of(object - header_size)];
    if (sharing == Sharing::Shared) return !(std::atomic_ref(word).fetch_or(bit) & bit);
    word |= bit;
    return true;
  }

  [[gnu::always_inline]] void mark_extent(Address object, size_t size_in_bytes, Sharing sharing) {
    const auto add = [sharing](uint64_t& word, uint64_t bits) {
      if (sharing == Sharing::Shared) {
        std::atomic_ref(word).fetch_or(bits);
      } else {
        word |= bits;
      }
    };
    const Address start = object - header_size;
    uint64_t* word = &marks_[card_of(start)];
    size_t first = start / 8 % 64;
    size_t count = size_in_bytes / 8;
    for (; first + count >= 64; first = 0) {
      add(*word++, ~uint64_t{0} << first);
      count -= 64 - first;
    }
    add(*word, ((uint64_t{1} << count) - 1) << first);
  }

  // Those that lie on the card, in whole or in part. It may miss one whose extent has yet to be marked.
  template <typename Visit>
  void for_each_marked_object(Address card_start, Visit&& visit) const {
    const uint64_t marks = std::atomic_ref(marks_[card_of(card_start)]).load();
    const uint64_t starts = starts_[card_of(card_start)] & marks;
    if (marks & ~starts & 1) visit(object_containing(card_start));
    for_each_start(card_start, starts, visit);
  }

  void abandon_marking();

  // The unmarked objects are gone from now on. Then either sweep, or compact.
  void finish_marking(size_t live_bytes);

  // Sweeping

  bool is_swept() const { return unswept_.size() == 0; }
  void sweep(size_t size_in_bytes);

  // Before it: the bytes on cards that are not empty.
  size_t occupied_bytes() const;

  // After it: what was alive in each region that lay wholly below the top.
  std::span<const uint32_t> live_bytes_by_region() const { return live_by_region_; }

  // After it: the larger free ranges, in the order of use.
  std::vector<Range> spare_ranges() const;

  // Gives the system back what is still free of part of one. Parts of the last must come from its end downwards.
  void release(Range spare);

  // Defragmenting

  // Nothing is allocated in the region until after the next trace. The allocators hold none of it.
  void withhold(size_t region);

  // The objects that start in `cards` have moved.
  void remove_objects(Range cards, size_t size_in_bytes);

  // For the stress mode, whose heap may be smaller than a region.
  void round_up_to_region();

 private:
  friend class Compactor;

  size_t card_of(Address address) const { return (address - range_.start) >> card_shift; }
  Address start_of(size_t card) const { return range_.start + (card << card_shift); }
  size_t region_of(Address address) const { return (address - range_.start) / region_size; }
  size_t used_cards() const { return card_of(used_range().end); }
  static uint64_t bit_of(Address address) { return uint64_t{1} << (address / 8 % 64); }

  // The compiler makes std::popcount a call on x64.
  static size_t bytes_in(uint64_t bits) {
    bits -= bits >> 1 & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
    return (((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56) * 8;
  }

  uint64_t marks_at(Address address) const {
    return std::atomic_ref(marks_[card_of(address)]).load(std::memory_order_relaxed);
  }

  uint64_t starts_on(size_t card) const {
    const uint64_t starts = std::atomic_ref(starts_[card]).load(std::memory_order_acquire);
    return unswept_.contains(start_of(card)) ? starts & live_[card] : starts;
  }

  template <typename Visit>
  static void for_each_start(Address card_start, uint64_t starts, Visit&& visit) {
    for (; starts != 0; starts &= starts - 1) visit(card_start + size_t{8} * std::countr_zero(starts) + header_size);
  }

  bool is_withheld(Address address) const;
  void sweep_stretch(Range stretch);
  void add_hole(Range hole);
  void poison_gaps(size_t card) const;
  void lower_top(Address top);

  const Range range_;
  const os::Reservation tables_;
  uint64_t* const starts_;
  uint64_t* live_;
  uint64_t* marks_;  // All zeros, but during marking and above the sweep.
  Range unswept_;
  const bool poisons_;

  alignas(cache_line_size) SpinLock lock_;  // Of what workers allocate from.
  FreeMemory free_;
  std::atomic<Address> top_;       // On a card's boundary.
  std::vector<bool> is_withheld_;  // By region.

  Address occupied_end_;  // Of the last card that the sweep found in use.
  std::vector<uint32_t> live_by_region_;
  Address swept_top_;
  Address touched_top_;
  size_t used_bytes_ = 0;
  size_t skipped_bytes_ = 0;
};

}  // namespace hunch::gc
