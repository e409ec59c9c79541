#pragma once

#include <atomic>
#include <cstring>

#include "base/os_reservation.h"
#include "gc/object_model.h"

namespace hunch::gc {

// A byte for each card of the old and large spaces, which the write barrier sets.
class CardTable {
 public:
  static size_t size_for(Range covered) { return covered.size() >> card_shift; }

  // It lies so far into `memory`.
  CardTable(Range covered, const os::Reservation& memory, size_t offset)
      : covered_(covered), memory_(memory), bytes_(memory.as<uint8_t>() + offset) {}

  // Each function below needs its range to have been committed.
  bool commit(Range range) const {
    return memory_.commit(address_of(byte_of(range.start)) - memory_.start(), count_of(range));
  }

  uint8_t* bytes() const { return bytes_; }
  Range table_of(Range range) const { return {address_of(byte_of(range.start)), address_of(byte_of(range.end))}; }
  bool is_set(Address slot) const { return std::atomic_ref(*byte_of(slot)).load(std::memory_order_relaxed) != 0; }
  void set(Address slot) const { std::atomic_ref(*byte_of(slot)).store(1, std::memory_order_relaxed); }

  void set(Range range) const {
    for (Address card = range.start & -card_size; card < range.end; card += card_size) set(card);
  }

  // `range` starts on a card's boundary, here and below. Nothing else is using these cards.
  void clear(Range range) const { std::memset(byte_of(range.start), 0, count_of(range)); }

  // Clears the first card in `range` that is set, and returns where its memory starts. Returns the range's end or more
  // if there is none.
  [[gnu::always_inline]] Address take_first(Range range) const {
    const uint8_t* const end = byte_of(range.start) + count_of(range);
    uint8_t* const card = find_set(byte_of(range.start), end);
    if (card < end) std::atomic_ref(*card).store(0, std::memory_order_relaxed);
    return covered_.start + (card - bytes_) * card_size;
  }

 private:
  // The program may be setting cards meanwhile. One that is missed stays set.
  static uint8_t* find_set(uint8_t* card, const uint8_t* end);

  uint8_t* byte_of(Address address) const { return bytes_ + ((address - covered_.start) >> card_shift); }
  static size_t count_of(Range range) { return align_up(range.size(), card_size) >> card_shift; }

  Range covered_;
  const os::Reservation& memory_;
  uint8_t* bytes_;
};

}  // namespace hunch::gc
