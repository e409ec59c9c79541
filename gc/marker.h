#pragma once

#include <cstdint>
#include <map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "gc/spaces.h"
#include "gc/work_stack.h"

namespace hunch::gc {

// The trace of a major collection: marks the old and large objects and the annexes that its starting points reach.
//
// It can stop and go on at any point, and `drain` may run beside the program. The program can then hide an object only
// by storing it in one that has been scanned. So the write barrier dirties a card for every reference that is stored,
// and each minor collection hands its dirty cards over to be scanned again. The trace is complete when one pause has
// shaded the roots and then drained it.
//
// One thread uses it at a time, and only `drain` may run outside a pause.
class Marker {
 public:
  static constexpr size_t unlimited = SIZE_MAX;

  // Unmarks everything.
  explicit Marker(Spaces& spaces);

  // Call at the start of each later pause, since annexes come and go.
  void enter_pause();

  // Takes any value that a reference slot or an annex slot can hold.
  [[gnu::always_inline]] void shade(Address value) { traces_annexes_ ? shade_as<true>(value) : shade_as<false>(value); }

  // Marks an object that was just promoted to the old space. The caller shades what its reference slots hold.
  void adopt(Address object, size_t size_in_bytes);

  void revisit(Address card_start) {
    changed_cards_.dirty(card_start);
    next_changed_card_ = std::min(next_changed_card_, card_start);
  }

  // Scans about so many bytes, or as many as there are to scan. Returns whether it is drained.
  bool drain(size_t effort_in_bytes);
  bool is_drained() const;

  // True of whatever is not being collected.
  bool is_live(Address object) const;

  size_t adopted_bytes() const { return adopted_bytes_; }
  size_t live_old_bytes() const { return traced_old_bytes_ + adopted_bytes_; }
  size_t traced_bytes() const { return traced_old_bytes_ + traced_large_bytes_; }

  // If there was no annex at the start, those that come later all count as reached.
  bool traces_annexes() const { return traces_annexes_; }

  // Reaches the annexes that are held, and reads again the words that may have changed without a barrier.
  void shade_annex_roots();

  // An annex that has been reached, and that this pause has not yet been given. Null if there is none.
  Annex* take_reached_annex();

  void set_annexes_reached() const;

 private:
  template <bool has_annexes>
  [[gnu::always_inline]] void shade_as(Address value) {
    if (old_.range().contains(value)) {
      if (old_.mark(value)) pending_.push(value);
    } else if (large_range_.contains(value)) {
      if (LargeSpace::mark(value)) pending_slices_.push_back({value, value});
    } else if (has_annexes && value != 0) {
      reach_annex_at(value);
    }
  }

  template <bool has_annexes>
  size_t scan_old_objects(size_t effort_in_bytes);
  size_t scan_slice();
  size_t scan_changed_cards();
  void scan_card(Range card);
  void scan_near(Address object, Range window);
  void note_annexes_of(Address object, const TypeLayout& layout);
  void reach_annexes_of(Address object);
  void reach_annex_at(Address address);

  Spaces& spaces_;
  OldSpace& old_;
  const Range large_range_;
  WorkStack<Address> pending_;                               // Of the old space.
  std::vector<std::pair<Address, Address>> pending_slices_;  // A large object, and where in it to go on.
  size_t traced_old_bytes_ = 0;
  size_t traced_large_bytes_ = 0;
  size_t adopted_bytes_ = 0;

  const CardTable& changed_cards_;
  Address next_changed_card_;                 // There is none below it.
  Address large_top_;                         // At the last pause.
  std::map<Address, Address> scanned_large_;  // From end to object. The large space's own map changes under us.

  AnnexTable::Snapshot annexes_;
  const bool traces_annexes_;
  std::unordered_set<Annex*> reached_annexes_;  // Outside a pause, some may have been freed.
  std::vector<Annex*> unopened_annexes_;
  std::vector<Address> address_holders_;
  Address last_outside_ = 0;
};

}  // namespace hunch::gc
