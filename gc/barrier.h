#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

// The write barrier. Each card of the tenured spaces has a byte in two tables. A card is "dirty" if it may refer to a
// young object, and "changed" if another reference was stored there while the collector watches, as it does to mark or
// to defragment beside the program. Code that does not look at what it stores sets both.
//
// Memory order. A thread stores the reference and then the card, with no fence between them. Dirty cards are read only
// with the threads stopped, which orders everything. Changed cards are also read while they run, and arm64 may show a
// card before its reference. So the reader clears cards, has every processor run a barrier, and only then reads what
// they cover. If it cleared a thread's card, that thread's barrier came after the card's store, and so after the
// reference's. If not, the card stays set. The reference is stored with release order and read with acquire order, so
// the reader also sees the type and the length of what it finds there.
namespace hunch::gc {

inline constexpr unsigned card_shift = 9;

// It may be used in a leaf.
struct Barrier {
  uintptr_t old_start;
  uintptr_t old_size;
  uintptr_t young_start;
  uintptr_t watched_size;  // From `young_start`, of the values that are recorded: young ones, or all while watching.
  uint8_t* cards;          // The changed cards follow the dirty ones.
  uintptr_t young_size;
  uintptr_t changed_offset;  // From a dirty card to its twin while watching, and otherwise 0.

  bool is_old(const void* address) const { return reinterpret_cast<uintptr_t>(address) - old_start < old_size; }
  bool is_young(const void* address) const { return reinterpret_cast<uintptr_t>(address) - young_start < young_size; }
  bool is_watching() const { return changed_offset != 0; }

  // This is all that ever changes.
  void set_watching(bool watches) {
    watched_size = watches ? UINTPTR_MAX : young_size;
    changed_offset = watches ? old_size >> card_shift : 0;
  }

  // Call after storing `value` at `slot`, which may be anywhere.
  void record_store(const void* slot, const void* value) const {
    if (!is_old(slot) || reinterpret_cast<uintptr_t>(value) - young_start >= watched_size) return;
    set_card(card_of(slot) + (is_young(value) ? 0 : changed_offset));
  }

  // Call after writing a block that may hold references.
  void record_block(const void* start, size_t size_in_bytes) const {
    if (!is_old(start) || size_in_bytes == 0) return;
    const size_t last = card_of(static_cast<const char*>(start) + size_in_bytes - 1);
    for (size_t card = card_of(start); card <= last; ++card) {
      set_card(card);
      set_card(card + changed_offset);
    }
  }

 private:
  size_t card_of(const void* address) const { return (reinterpret_cast<uintptr_t>(address) - old_start) >> card_shift; }

  void set_card(size_t index) const {
    std::atomic_signal_fence(std::memory_order_release);
    std::atomic_ref(cards[index]).store(1, std::memory_order_relaxed);
  }
};

}  // namespace hunch::gc
