#include "gc/control/reclaimer.h"

#include "base/os_memory.h"
#include "gc/tuning.h"

namespace hunch::gc {

using os::huge_page_size;

// A program that asks for a collection, or has gone long without one, has often finished with much, so its past is no
// guide.
void Reclaimer::start(Cause cause, size_t old_bytes, size_t large_bytes, bool is_idle) {
  cause_ = cause;
  is_idle_ = is_idle;
  is_sweeping_ = true;
  spare_.clear();
  warmed_ = {};
  recent_old_peak_ = cause == Cause::Budget ? std::max(old_bytes, recent_old_peak_ / 8 * 7) : 0;
  resident_old_bytes_ = std::max(resident_old_bytes_, old_bytes);
  resident_large_bytes_ = std::max(resident_large_bytes_, large_bytes);
}

void Reclaimer::add_vacated(std::span<const Range> ranges) {
  for (const Range& range : ranges) {
    if (range.size() != 0) spare_.push_back({range, true});
    resident_old_bytes_ -= std::min(resident_old_bytes_, range.size());
  }
}

void Reclaimer::step() {
  if (!is_sweeping_) {
    release_some();
  } else if (!spaces_.is_swept()) {
    spaces_.sweep_a_little();
  } else {
    plan();
  }
  if (!has_work() && cause_ != Cause::Budget) spaces_.decommit_spare();
}

void Reclaimer::finish_sweeping() {
  while (is_sweeping_) step();
}

void Reclaimer::finish() {
  while (has_work()) step();
}

// Free memory stays resident if the next cycle is likely to want it, since using it again is far cheaper than faulting
// it in.
void Reclaimer::plan() {
  is_sweeping_ = false;
  const OldSpace& old = spaces_.old;
  const LargeSpace& large = spaces_.large;
  const size_t room = policy_.limit() - std::min(policy_.limit(), spaces_.tenured_bytes());
  const size_t most = cause_ == Cause::Shortage ? 0 : room / 2;

  const size_t nursery_to_keep = cause_ == Cause::Shortage ? policy_.nursery_size() : policy_.usual_nursery_size() * 2;
  keep_or_release(std::array{spaces_.nursery.spare_beyond(is_idle_ ? 0 : nursery_to_keep)}, 0);

  const std::vector<Range> spare = old.spare_ranges();
  size_t scattered = old.free_bytes();  // It is used first.
  for (const Range& hole : std::span(spare).first(spare.size() - 1)) scattered -= hole.size();
  const size_t expected = old.used_bytes() + policy_.allowed_growth() + policy_.nursery_size();
  const size_t wanted = std::min(std::max(expected, recent_old_peak_) - old.used_bytes(), most);
  resident_old_bytes_ =
      old.touched_top() - old.range().start - keep_or_release(spare, wanted - std::min(wanted, scattered));

  const size_t lately = 2 * large.recent_demand();
  const size_t wanted_large = std::min({lately, cause_ == Cause::Budget ? lately : policy_.allowed_growth(), most});
  resident_large_bytes_ =
      large.touched_top() - large.range().start - keep_or_release(large.spare_ranges(), wanted_large);

  // What could not be given back now never will be, and must not bring on one compaction after another.
  if (cause_ == Cause::Shortage) resident_old_bytes_ = resident_large_bytes_ = 0;
}

// Keeps the first so many bytes, and what would split a huge page. Returns how many are to go.
size_t Reclaimer::keep_or_release(std::span<const Range> ranges, size_t kept_bytes) {
  size_t released = 0;
  for (const Range& range : ranges) {
    const size_t kept = std::min(range.size(), kept_bytes);
    kept_bytes -= kept;
    const Range rest{align_up(range.start + kept, huge_page_size), range.end};
    if (rest.start + huge_page_size > rest.end) continue;
    spare_.push_back({rest, false});
    released += rest.size();
  }
  return released;
}

void Reclaimer::release_some() {
  auto& [range, is_vacated] = spare_.back();
  const Range piece{std::max(range.start, (range.end - 1) & -huge_page_size), range.end};
  if (is_vacated) {
    release_pages(piece);
  } else if (spaces_.old.range().contains(piece.start)) {
    spaces_.old.release(piece);
  } else if (spaces_.large.range().contains(piece.start)) {
    spaces_.large.release(piece);
  } else {
    spaces_.nursery.release(piece);
  }
  range.end = piece.start;
  if (range.size() == 0) spare_.pop_back();
}

// It stays a region ahead, which a small heap cannot spare.
void Reclaimer::note_promotion(size_t promoted_bytes) {
  const PauseBudget& pauses = policy_.pauses();
  const bool is_worth_it = pauses.is_asked_for() || spaces_.tenured_bytes() >= tuning::least_size_to_warm;
  if (!pauses.are_bounded() || !is_worth_it || promoted_bytes == 0 || has_work()) return;
  const Range next = spaces_.old.reserve_next(OldSpace::region_size + 2 * promoted_bytes);
  const Range more{warmed_.contains(next.start) ? warmed_.end : next.start, next.end};
  if (more.start >= more.end || next.size() < OldSpace::region_size || !spaces_.commit_ahead(next.size(), 0)) return;
  warmed_ = next;
  to_warm_ = {more, spaces_.dirty_cards.table_of(more), spaces_.changed_cards.table_of(more)};
  for (const Range& table : spaces_.old.tables_of(more)) to_warm_.push_back(table);
}

Clock::duration Reclaimer::longest_fault() const {
  return policy_.pauses().is_asked_for() ? policy_.pauses().target() : Clock::duration::max();
}

PartSizes Reclaimer::measure_parts() const {
  const Nursery& nursery = spaces_.nursery;
  const OldSpace& old = spaces_.old;
  const LargeSpace& large = spaces_.large;
  const auto free_in = [](Range range, size_t resident_bytes, size_t used_bytes) {
    return std::max(std::min(range.size(), resident_bytes), used_bytes) - used_bytes;
  };
  // Large and pinned objects lie among each other, so they share the gaps in proportion.
  const size_t large_gaps = free_in(large.used_range(), resident_large_bytes(), large.used_bytes());
  const size_t pinned_gaps =
      large_gaps / card_size * (large.pinned_bytes() / card_size) / (large.used_bytes() / card_size + 1) * card_size;
  return {
      {{nursery.fresh_bytes() + nursery.pinned_bytes(), 0},
       {nursery.surviving_bytes() - nursery.pinned_bytes(), 0},
       {old.used_bytes() + nursery.settled_bytes(), free_in(old.used_range(), resident_old_bytes(), old.used_bytes())},
       {large.used_bytes() - large.pinned_bytes(), large_gaps - pinned_gaps},
       {large.pinned_bytes(), pinned_gaps}}};
}

bool Reclaimer::has_room_for(size_t size_in_bytes) const {
  const size_t tables = std::min(spaces_.old.used_range().size(), policy_.limit()) / 20;
  const Nursery& nursery = spaces_.nursery;
  const size_t young = std::max(policy_.nursery_size(), nursery.surviving_bytes());  // Pins add to that.
  return resident_old_bytes() + resident_large_bytes(size_in_bytes) + tables + young + nursery.settled_bytes() <=
         policy_.limit();
}

}  // namespace hunch::gc
