#include "gc/old_space.h"

#include <array>
#include <utility>

#include "base/check.h"
#include "gc/delay_line.h"
#include "gc/tuning.h"

namespace hunch::gc {
namespace {

// An object this small fits any hole, and little is lost by leaving the rest of the last one behind.
constexpr size_t small_size = card_size / 2;

static_assert(card_size == 64 * sizeof(Address), "A bitmap word describes one card");

size_t table_length(Range range) { return range.size() / card_size + 2; }

}  // namespace

OldSpace::OldSpace(Range range, bool poisons)
    : range_(range),
      tables_(3 * table_length(range) * sizeof(uint64_t)),
      starts_(tables_.as<uint64_t>()),
      live_(starts_ + table_length(range)),
      marks_(live_ + table_length(range)),
      top_(range.start),
      next_gap_(range.start),
      swept_top_(range.start),
      touched_top_(range.start),
      poisons_(poisons) {
  prefer_huge_pages(range);
}

bool OldSpace::commit_tables(Range range) const {
  return std::ranges::all_of(std::array{starts_, live_, marks_}, [&](const uint64_t* table) {
    return tables_.commit(address_of(table + card_of(range.start)) - tables_.start(),
                          table_length(range) * sizeof(uint64_t));
  });
}

Range OldSpace::take_from_top(size_t size_in_bytes) {
  const Range room{top_, top_ + size_in_bytes};
  HUNCH_CHECK(room.end <= range_.end);  // See Spaces::commit_ahead.
  top_ = room.end;
  return room;
}

Address OldSpace::allocate_in_hole(size_t size_in_bytes) {
  used_bytes_ += size_in_bytes;
  while (!holes_.empty() && holes_.back().size() < std::min(size_in_bytes, small_size)) holes_.pop_back();
  for (size_t tried = 0; tried < std::min(holes_.size(), tuning::old_holes_to_try); ++tried) {
    Range& hole = holes_[holes_.size() - 1 - tried];
    if (hole.size() < size_in_bytes) continue;
    hole.start += size_in_bytes;
    return hole.start - size_in_bytes;
  }
  return take_from_top(size_in_bytes).start;
}

// There is one left. It lies on one card or two, because sweeping fills the words of empty ones with ones.
Range OldSpace::take_gap() {
  size_t card = card_of(next_gap_);
  uint64_t free = ~live_[card] & -bit_of(next_gap_);
  while (free == 0) free = ~live_[++card];
  const Address start = start_of(card) + size_t{8} * std::countr_zero(free);
  uint64_t taken = live_[card] & -bit_of(start);
  if (taken == 0) taken = live_[++card];
  next_gap_ = start_of(card) + size_t{8} * std::countr_zero(taken);
  gap_bytes_ -= next_gap_ - start;
  return {start, next_gap_};
}

Address OldSpace::allocate_elsewhere(size_t size_in_bytes) {
  if (size_in_bytes > small_size) return allocate_in_hole(size_in_bytes);
  for (int tried = 0; gap_bytes_ != 0; ++tried) {
    if (tried == tuning::gaps_to_try) return allocate_in_hole(size_in_bytes);
    skipped_bytes_ += limit_ - cursor_;
    const Range gap = take_gap();
    used_bytes_ += gap.size();
    cursor_ = gap.start;
    limit_ = gap.end;
    __builtin_prefetch(as_pointer(gap.end + card_size), 1);
    if (gap.size() >= size_in_bytes) return std::exchange(cursor_, cursor_ + size_in_bytes);
  }

  Range room;
  while (room.size() < size_in_bytes && !holes_.empty()) {
    room = holes_.back();
    holes_.pop_back();
  }
  if (room.size() < size_in_bytes) room = take_from_top(tuning::old_growth_step);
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

// The space may grow before marking ends. Above its highest top the table is zero.
void OldSpace::start_marking() { std::fill_n(marks_, card_of(touched_top()) + 2, 0); }

size_t OldSpace::occupied_bytes() const {
  return card_size * std::count_if(live_, live_ + used_cards(), [](uint64_t word) { return word != 0; });
}

void OldSpace::sweep(size_t live_bytes) {
  holes_.clear();
  Address occupied_end = range_.start;
  const size_t count = used_cards();
  for (size_t card = 0; card < count; ++card) {
    starts_[card] &= live_[card];
    if (live_[card] == 0) {
      live_[card] = ~uint64_t{0};
      continue;
    }
    if (start_of(card) > occupied_end) holes_.push_back({occupied_end, start_of(card)});
    occupied_end = start_of(card + 1);
  }
  live_[count] = ~uint64_t{0};
  finish_collection(occupied_end);
  gap_bytes_ = used_bytes_ - live_bytes;
  used_bytes_ = live_bytes;
  if (poisons_) poison_gaps();
}

void OldSpace::poison_gaps() const {
  for (size_t card = 0, count = used_cards(); card < count; ++card) {
    for (uint64_t free = ~live_[card]; free != 0; free &= free - 1) {
      std::memset(as_pointer(start_of(card) + size_t{8} * std::countr_zero(free)), poison_byte, sizeof(Address));
    }
  }
}

void OldSpace::plan_compaction(std::span<const Address> pinned) {
  holes_.clear();
  auto pin = pinned.begin();
  Address next = range_.start;
  for (size_t card = 0, count = used_cards(); card < count; ++card) {
    const Address card_end = start_of(card + 1);
    if (pin == pinned.end() || *pin - header_size >= card_end) {
      destinations()[card] = next;
      next += size_t{8} * std::popcount(live_[card]);
      continue;
    }
    while (pin != pinned.end() && *pin - header_size < card_end) ++pin;
    destinations()[card] = stays;
    // An object that reaches into this card from an earlier one takes up to a card's worth of the gap.
    if (next + 2 * card_size <= start_of(card)) holes_.push_back({next + card_size, start_of(card)});
    next = card_end - size_t{8} * std::countl_zero(live_[card]);
  }
  planned_top_ = next;
}

void OldSpace::compact(const Barrier& barrier) {
  const auto update = [&](Address* slot) {
    *slot = new_address(*slot);
    barrier.record_store(slot, as_pointer(*slot));
  };
  DelayLine<Address*, tuning::slots_in_flight> slots;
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
        if (*slot == 0) return;
        prefetch_new_address(*slot);
        if (slots.is_full()) update(slots.pop());
        slots.push(slot);
      });
    });
  }
  while (!slots.empty()) update(slots.pop());
  finish_collection(planned_top_);
}

void OldSpace::finish_collection(Address new_top) {
  std::reverse(holes_.begin(), holes_.end());
  if (poisons_) {
    for (const Range& hole : holes_) std::memset(as_pointer(hole.start), poison_byte, hole.size());
    if (top_ > new_top) std::memset(as_pointer(new_top), poison_byte, top_ - new_top);
  }

  touched_top_ = std::max(touched_top_, top_);
  swept_top_ = top_ = new_top;
  next_gap_ = range_.start;
  gap_bytes_ = skipped_bytes_ = 0;
  cursor_ = limit_ = 0;
  used_bytes_ = used_range().size();
  for (const Range& hole : holes_) used_bytes_ -= hole.size();
}

size_t OldSpace::release_beyond(size_t size_in_bytes) {
  SpareMemory spare(size_in_bytes - std::min(size_in_bytes, gap_bytes_));
  for (auto hole = holes_.rbegin(); hole != holes_.rend(); ++hole) spare.keep_or_release(*hole);
  const Address end = touched_top_;
  touched_top_ = spare.keep_or_release({top_, end});
  if (touched_top_ != end) {
    for (uint64_t* table : {starts_, live_, marks_})
      release_pages({address_of(table + card_of(touched_top_) + 1), address_of(table + card_of(end) + 2)});
  }
  return end - range_.start - spare.released_bytes();
}

}  // namespace hunch::gc
