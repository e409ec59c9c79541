#include "gc/spaces/old_space.h"

#include <cstring>
#include <mutex>
#include <utility>

#include "base/check.h"
#include "gc/allocation_buffer.h"
#include "gc/tuning.h"

namespace hunch::gc {
namespace {

static_assert(card_size == 64 * sizeof(Address), "A bitmap word describes one card");

size_t table_length(Range range) { return range.size() / card_size + 2; }

}  // namespace

OldSpace::OldSpace(Range range, bool poisons)
    : range_(range),
      tables_(3 * table_length(range) * sizeof(uint64_t)),
      starts_(tables_.as<uint64_t>()),
      live_(starts_ + table_length(range)),
      marks_(live_ + table_length(range)),
      poisons_(poisons),
      top_(range.start),
      occupied_end_(range.start),
      swept_top_(range.start),
      touched_top_(range.start) {
  prefer_huge_pages_after_first(range);
}

bool OldSpace::commit_tables(Range range) const {
  return std::ranges::all_of(std::array{0, 1, 2}, [&](size_t table) {
    return tables_.commit((table * table_length(range_) + card_of(range.start)) * sizeof(uint64_t),
                          table_length(range) * sizeof(uint64_t));
  });
}

std::array<Range, 3> OldSpace::tables_of(Range cards) const {
  const auto part_of = [&](const uint64_t* table) {
    return Range{address_of(table + card_of(cards.start)), address_of(table + card_of(cards.end))};
  };
  return {part_of(starts_), part_of(live_), part_of(marks_)};
}

Address OldSpace::object_containing(Address byte) const {
  if (!used_range().contains(byte)) return 0;
  size_t card = card_of(byte);
  const size_t earliest_card = card - std::min(card, large_object_size / card_size + 1);
  uint64_t starts = starts_on(card) & (bit_of(byte) * 2 - 1);
  while (starts == 0) {
    if (card == earliest_card) return 0;
    starts = starts_on(--card);
  }
  const Address object = start_of(card) + size_t{8} * (63 - std::countl_zero(starts)) + header_size;
  return extent_of(object).contains(byte) ? object : 0;
}

void OldSpace::for_each_object(Range cards, FunctionRef<void(Address)> visit) const {
  for (Address card = cards.start; card < cards.end; card += card_size)
    for_each_start(card, starts_on(card_of(card)), visit);
}

bool OldSpace::is_withheld(Address address) const {
  return region_of(address) < is_withheld_.size() && is_withheld_[region_of(address)];
}

Range OldSpace::take_gaps() {
  const std::lock_guard lock(lock_);
  for (;;) {
    const Range stretch = free_.take_gaps();
    if (stretch.size() == 0 || !is_withheld(stretch.start)) return stretch;
  }
}

// A piece is smaller than a region, so it lies in two at most.
Range OldSpace::take_hole(size_t least, size_t most) {
  const std::lock_guard lock(lock_);
  for (Range piece; (piece = free_.take_hole(least, most)).size() != 0;) {
    if (!is_withheld(piece.start) && !is_withheld(piece.end - 1)) return piece;
  }
  const Address start = top_.fetch_add(most, std::memory_order_relaxed);
  HUNCH_CHECK(start + most <= range_.end);  // See Spaces::commit_ahead.
  return {start, start + most};
}

void OldSpace::return_hole(Range hole) {
  const std::lock_guard lock(lock_);
  free_.add_hole(hole);
}

// A gap lies on one card or two, since empty cards are holes.
Range OldSpace::find_gap(Range stretch) const {
  for (Address from = stretch.start; from < stretch.end; from = start_of(card_of(from) + 1)) {
    const size_t card = card_of(from);
    const uint64_t free = ~live_[card] & -bit_of(from);
    if (free == 0 || live_[card] == 0) continue;
    const Address start = start_of(card) + size_t{8} * std::countr_zero(free);
    if (const uint64_t taken = live_[card] & -bit_of(start))
      return {start, start_of(card) + size_t{8} * std::countr_zero(taken)};
    const Address next = start_of(card + 1);
    const bool goes_on = next < stretch.end && live_[card + 1] != 0;
    return {start, next + (goes_on ? size_t{8} * std::countr_zero(live_[card + 1]) : 0)};
  }
  return {};
}

void OldSpace::count_allocation(ptrdiff_t used_bytes, size_t skipped_bytes) {
  used_bytes_ += used_bytes;
  skipped_bytes_ += skipped_bytes;
}

size_t OldSpace::wasted_bytes() const {
  return skipped_bytes_ + std::min(free_.free_bytes(), used_range().end - swept_top_);
}

Range OldSpace::reserve_next(size_t size_in_bytes) {
  const std::span<const Range> holes = free_.wide_holes();
  const Range room = holes.empty() ? Range{used_range().end, range_.end} : holes.front();
  const Range next{room.start, std::min(align_up(room.start + size_in_bytes, region_size), room.end)};
  touched_top_ = std::max(touched_top_, next.end);
  return next;
}

void OldSpace::abandon_marking() { std::fill_n(marks_, used_cards(), 0); }

void OldSpace::finish_marking(size_t live_bytes) {
  std::swap(live_, marks_);
  unswept_ = used_range();
  free_.clear();
  is_withheld_.clear();
  live_by_region_.assign(align_up(unswept_.size(), region_size) / region_size, 0);
  occupied_end_ = range_.start;
  swept_top_ = unswept_.end;
  used_bytes_ = live_bytes;
  skipped_bytes_ = 0;
}

size_t OldSpace::occupied_bytes() const {
  return card_size * std::count_if(live_, live_ + used_cards(), [](uint64_t word) { return word != 0; });
}

void OldSpace::sweep(size_t size_in_bytes) {
  if (is_swept()) return;
  for (size_t swept = 0; swept < size_in_bytes && !is_swept(); swept += tuning::stretch_size) {
    const Range stretch{unswept_.start, std::min(unswept_.start + tuning::stretch_size, unswept_.end)};
    sweep_stretch(stretch);
    unswept_.start = stretch.end;
  }
  if (!is_swept()) return;
  if (used_range().end == unswept_.end) {
    lower_top(occupied_end_);
  } else {
    add_hole({occupied_end_, unswept_.end});
  }
  live_by_region_.resize(region_of(swept_top_));
}

// It writes only the words that change, so that the tables of memory that was given back stay untouched.
void OldSpace::sweep_stretch(Range stretch) {
  size_t occupied = 0;
  size_t gaps = 0;
  for (size_t card = card_of(stretch.start); card < card_of(stretch.end); ++card) {
    const uint64_t live = live_[card];
    if (starts_[card] & ~live) starts_[card] &= live;
    if (marks_[card] != 0) marks_[card] = 0;
    if (live == 0) continue;
    if (start_of(card) != occupied_end_) add_hole({occupied_end_, start_of(card)});
    occupied_end_ = start_of(card + 1);
    occupied += card_size;
    if (~live == 0) continue;
    gaps += bytes_in(~live);
    if (poisons_) poison_gaps(card);
  }
  live_by_region_[region_of(stretch.start)] += static_cast<uint32_t>(occupied - gaps);
  if (gaps >= tuning::least_gaps_in_stretch) free_.add_gaps(stretch, gaps);
}

void OldSpace::add_hole(Range hole) {
  if (poisons_) std::memset(as_pointer(hole.start), poison_byte, hole.size());
  free_.add_hole(hole);
}

void OldSpace::poison_gaps(size_t card) const {
  for (uint64_t free = ~live_[card]; free != 0; free &= free - 1)
    std::memset(as_pointer(start_of(card) + size_t{8} * std::countr_zero(free)), poison_byte, sizeof(Address));
}

void OldSpace::lower_top(Address top) {
  if (poisons_) std::memset(as_pointer(top), poison_byte, used_range().end - top);
  touched_top_ = touched_top();
  top_ = swept_top_ = top;
}

std::vector<Range> OldSpace::spare_ranges() const {
  std::vector<Range> ranges(free_.wide_holes().begin(), free_.wide_holes().end());
  ranges.push_back({used_range().end, touched_top()});
  return ranges;
}

void OldSpace::release(Range spare) {
  if (spare.start >= used_range().end) {
    release_pages(spare);
    if (spare.end != touched_top_) return;
    touched_top_ = spare.start;
    for (const Range& table : tables_of(spare)) release_pages(table);
    return;
  }
  const std::span<const Range> holes = free_.wide_holes();
  const auto hole = std::ranges::lower_bound(holes, spare.end, {}, &Range::end);
  if (hole != holes.end() && hole->start <= spare.start) release_pages(spare);
}

void OldSpace::withhold(size_t region) {
  is_withheld_.resize(std::max(is_withheld_.size(), region + 1));
  is_withheld_[region] = true;
}

void OldSpace::remove_objects(Range cards, size_t size_in_bytes) {
  std::fill(starts_ + card_of(cards.start), starts_ + card_of(cards.end), 0);
  used_bytes_ -= size_in_bytes;
}

void OldSpace::round_up_to_region() { top_ = align_up(used_range().end, region_size); }

}  // namespace hunch::gc
