#pragma once

#include <vector>

#include "gc/phases/changed_cards.h"
#include "gc/work/effort.h"

namespace hunch::gc {

// Empties sparse regions of the old space, a few stretches in each pause.
//
// It first reads the whole heap, beside the program, and lists for each stretch the cards that refer to it. The barrier
// watches meanwhile, so the changed cards keep those lists whole. A pause then needs only the roots and the listed
// cards to move a stretch's objects. One that holds a pinned object, or that too many cards refer to, stays.
//
// It can be dropped at any point. One thread calls it at a time, and only `search` may run outside a pause.
class Defragmenter {
 public:
  // The spaces are swept, and stay so.
  Defragmenter(Spaces& spaces, std::vector<size_t> regions);

  void enter_pause() { changed_.enter_pause(); }

  // Goes on with the lists. Returns whether it has read all the heap, and then made a pass over the changed cards.
  bool search(const Effort& effort);
  void start_pass() { changed_.start_pass(); }
  bool has_read_heap() const { return unread_.size() == 0 && unread_large_ == large_objects_.size(); }

  // Moves stretches for about `effort`, whose bytes count cards. The nursery has just been collected. Returns how many
  // bytes of objects it moved.
  size_t evacuate(Mutator& mutator, const Effort& effort);

  bool is_done() const { return next_stretch_ == stretches_.size(); }

  // Memory that holds nothing now, and will not until after the next trace.
  std::vector<Range> take_vacated() { return std::exchange(vacated_, {}); }

  // For the verifier: whether a slot that holds `value` would be found when it moves.
  bool would_find(Address slot, Address value) const;

 private:
  enum class State : uint8_t { Waiting, Moving, Moved, Stays };

  struct Stretch {
    Range range;
    State state = State::Waiting;
    std::vector<Address> cards;  // That may refer to an object that starts here.
  };

  const Stretch* stretch_of(Address object) const;
  Stretch* stretch_of(Address object) { return const_cast<Stretch*>(std::as_const(*this).stretch_of(object)); }
  void note(Address* slot);
  size_t read_some();
  void read_card(Address start, bool is_beside_program);
  void for_each_slot_on(Address card_start, const auto& visit);
  std::span<Stretch> choose_batch(size_t most_bytes);
  size_t move_objects(Stretch& stretch, std::vector<Address>& copies);
  Address new_address(Address object) const;
  void update(Address* slot);
  void vacate(size_t first, size_t end);

  Spaces& spaces_;
  ChangedCards changed_;
  std::vector<uint32_t> first_stretch_;  // By region. `none` if it is not to be emptied.
  std::vector<Stretch> stretches_;
  size_t next_stretch_ = 0;

  Range unread_;                        // Of the old space.
  std::vector<Address> large_objects_;  // As they were at the start, ascending.
  size_t unread_large_ = 0;
  size_t read_in_large_ = 0;              // Bytes of that one.
  std::vector<Address> postponed_cards_;  // Of the large space, whose map only a pause may read.
  std::vector<Range> vacated_;
};

}  // namespace hunch::gc
