#pragma once

#include <cstring>

#include "gc/heap.h"
#include "gc/pages.h"

namespace hunch::gc {

inline constexpr size_t card_size = size_t{1} << card_shift;

// The remembered set of the old and large spaces: a byte for each card, which the write barrier makes dirty.
class CardTable {
 public:
  explicit CardTable(Range covered) : covered_(covered), table_((covered.size() >> card_shift) + sizeof(uint64_t)) {}

  // Each function below needs its range to have been committed.
  bool commit(Range range) const { return table_.commit(index_of(range.start), count_of(range) + sizeof(uint64_t)); }

  uint8_t* bytes() const { return table_.as<uint8_t>(); }
  bool is_dirty(Address slot) const { return bytes()[index_of(slot)] != 0; }
  void dirty(Address slot) const { bytes()[index_of(slot)] = 1; }

  // `range` starts on a card's boundary, here and below.
  void clean(Range range) const { std::memset(bytes() + index_of(range.start), 0, count_of(range)); }

  // Cleans each dirty card in `range` and then calls `visit` with the memory it covers.
  template <typename Visit>
  void take_dirty_cards(Range range, Visit&& visit) const {
    uint8_t* const first = bytes() + index_of(range.start);
    uint8_t* const end = first + count_of(range);
    for (uint8_t* card = first; card < end; ++card) {
      if (*card == 0) card = static_cast<uint8_t*>(std::memchr(card, 1, end - card));
      if (card == nullptr) return;
      *card = 0;
      const Address start = range.start + (card - first) * card_size;
      visit(Range{start, start + card_size});
    }
  }

 private:
  size_t index_of(Address address) const { return (address - covered_.start) >> card_shift; }
  static size_t count_of(Range range) { return align_up(range.size(), card_size) >> card_shift; }

  Range covered_;
  os::Reservation table_;
};

}  // namespace hunch::gc
