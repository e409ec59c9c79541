#include "gc/old_space.h"

#include "base/check.h"

namespace hunch::gc {
namespace {

constexpr size_t growth_step = 64 * kilobyte;
constexpr size_t holes_to_try = 8;

// An object this small fits any hole, and little is lost by leaving the rest of the last one behind.
constexpr size_t small_size = card_size / 2;

// Memory above the top stays resident up to this, or the size of what is below, since promotion will want it again.
constexpr size_t retained_size = 64 * megabyte;

static_assert(card_size == 64 * sizeof(Address), "A bitmap word describes one card");

size_t table_length(Range range) { return range.size() / card_size + 1; }

}  // namespace

OldSpace::OldSpace(Range range, bool poisons)
    : range_(range),
      tables_(3 * table_length(range) * sizeof(uint64_t)),
      starts_(tables_.as<uint64_t>()),
      live_(starts_ + table_length(range)),
      destinations_(live_ + table_length(range)),
      top_(range.start),
      touched_top_(range.start),
      poisons_(poisons) {
  prefer_huge_pages(range);
}

Range OldSpace::take_from_top(size_t size_in_bytes) {
  const Range room{top_, top_ + size_in_bytes};
  // The heap refuses allocations long before promotion could run out of address space.
  HUNCH_CHECK(room.end <= range_.end);
  top_ = room.end;
  return room;
}

Address OldSpace::allocate_elsewhere(size_t size_in_bytes) {
  if (size_in_bytes > small_size) {
    used_bytes_ += size_in_bytes;
    for (size_t tried = 0; tried < std::min(holes_.size(), holes_to_try); ++tried) {
      Range& hole = holes_[holes_.size() - 1 - tried];
      if (hole.size() < size_in_bytes) continue;
      hole.start += size_in_bytes;
      return hole.start - size_in_bytes;
    }
    return take_from_top(size_in_bytes).start;
  }

  Range room;
  while (room.size() < size_in_bytes && !holes_.empty()) {
    room = holes_.back();
    holes_.pop_back();
  }
  if (room.size() < size_in_bytes) room = take_from_top(growth_step);
  used_bytes_ += room.size();
  cursor_ = room.start + size_in_bytes;
  limit_ = room.end;
  return room.start;
}

Address OldSpace::object_containing(Address byte) const {
  if (!used_range().contains(byte)) return 0;
  size_t card = card_of(byte);
  const size_t earliest_card = card - std::min(card, large_object_size / card_size + 1);
  uint64_t starts = starts_[card] & (bit_of(byte) * 2 - 1);
  while (starts == 0) {
    if (card == earliest_card) return 0;
    starts = starts_[--card];
  }
  const Address object = start_of(card) + size_t{8} * (63 - std::countl_zero(starts)) + header_size;
  return extent_of(object).contains(byte) ? object : 0;
}

void OldSpace::for_each_object(FunctionRef<void(Address)> visit) const {
  for (size_t card = 0; card < used_cards(); ++card) for_each_start(start_of(card), starts_[card], visit);
}

size_t OldSpace::occupied_bytes() const {
  return card_size * std::count_if(live_, live_ + used_cards(), [](uint64_t word) { return word != 0; });
}

void OldSpace::sweep() {
  holes_.clear();
  Address occupied_end = range_.start;
  for (size_t card = 0, count = used_cards(); card < count; ++card) {
    starts_[card] &= live_[card];
    if (live_[card] == 0) continue;
    if (start_of(card) > occupied_end) holes_.push_back({occupied_end, start_of(card)});
    occupied_end = start_of(card + 1);
  }
  finish_collection(occupied_end);
}

void OldSpace::plan_compaction(std::span<const Address> pinned) {
  holes_.clear();
  auto pin = pinned.begin();
  Address next = range_.start;
  for (size_t card = 0, count = used_cards(); card < count; ++card) {
    const Address card_end = start_of(card + 1);
    if (pin == pinned.end() || *pin - header_size >= card_end) {
      destinations_[card] = next;
      next += size_t{8} * std::popcount(live_[card]);
      continue;
    }
    while (pin != pinned.end() && *pin - header_size < card_end) ++pin;
    destinations_[card] = stays;
    // An object that reaches into this card from an earlier one takes up to a card's worth of the gap.
    if (next + 2 * card_size <= start_of(card)) holes_.push_back({next + card_size, start_of(card)});
    next = card_end - size_t{8} * std::countl_zero(live_[card]);
  }
  planned_top_ = next;
}

void OldSpace::compact(const Barrier& barrier) {
  for (size_t card = 0, count = used_cards(); card < count; ++card) {
    const uint64_t starts = starts_[card] & live_[card];
    starts_[card] = 0;
    for_each_start(start_of(card), starts, [&](Address old_object) {
      const Address object = new_address(old_object);
      const Address start = object - header_size;
      if (object != old_object)
        std::memmove(as_pointer(start), as_pointer(old_object - header_size), size_of(old_object));
      starts_[card_of(start)] |= bit_of(start);
      for_each_slot(object, layout_of(object), [&](Address* slot) {
        *slot = new_address(*slot);
        barrier.record_store(slot, as_pointer(*slot));
      });
    });
  }
  finish_collection(planned_top_);
}

void OldSpace::finish_collection(Address new_top) {
  std::fill_n(live_, used_cards(), 0);
  std::reverse(holes_.begin(), holes_.end());
  if (poisons_) {
    for (const Range& hole : holes_) std::memset(as_pointer(hole.start), poison_byte, hole.size());
    if (top_ > new_top) std::memset(as_pointer(new_top), poison_byte, top_ - new_top);
  }

  touched_top_ = std::max(touched_top_, top_);
  top_ = new_top;
  const Address retained_top = top_ + std::max(retained_size, used_range().size());
  if (touched_top_ > retained_top) {
    release_pages({retained_top, touched_top_});
    touched_top_ = retained_top;
  }

  cursor_ = limit_ = 0;
  used_bytes_ = used_range().size();
  for (const Range& hole : holes_) used_bytes_ -= hole.size();
}

}  // namespace hunch::gc
