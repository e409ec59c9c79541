#include "gc/spaces/nursery.h"

#include <bit>
#include <cstring>
#include <utility>

#include "base/os_memory.h"
#include "gc/allocation_buffer.h"
#include "gc/tuning.h"

namespace hunch::gc {
namespace {

static_assert(large_object_size <= Nursery::block_size);

void for_each_object_in(Range piece, FunctionRef<void(Address)> visit) {
  for (Address start = piece.start; start < piece.end; start += size_of(start + header_size))
    visit(start + header_size);
}

}  // namespace

Nursery::Nursery(size_t reserved_bytes, bool poisons)
    : memory_(reserved_bytes), ages_(reserved_bytes / block_size), lane_(memory_.start()), poisons_(poisons) {
  if (!ages_.commit_first(ages_.size())) throw std::bad_alloc();
  prefer_huge_pages_after_first(range());
}

size_t Nursery::first_free_block() {
  while (next_block_ < ages_.size() && ages()[next_block_] != Age::Free) ++next_block_;
  return next_block_;
}

Range Nursery::take_blocks(size_t count, Age age) {
  const std::span<Age> ages(ages_.as<Age>(), ages_.size());
  const auto run = std::ranges::search_n(ages.subspan(first_free_block()), static_cast<ptrdiff_t>(count), Age::Free);
  const size_t first = run.begin() - ages.begin();
  if (run.empty() || !memory_.commit_first(align_up((first + count) * block_size, os::huge_page_size))) return {};
  std::ranges::fill(run, age);
  touched_blocks_ = std::max(touched_blocks_, first + count);
  return {range().start + first * block_size, range().start + (first + count) * block_size};
}

void Nursery::add_hole(Range hole) {
  if (hole.size() >= tuning::smallest_nursery_hole) holes_.push_back(hole);
}

Range Nursery::take_hole(size_t minimum) {
  for (size_t tried = 0; tried < std::min(holes_.size(), tuning::nursery_holes_to_try); ++tried) {
    const auto found = holes_.end() - 1 - static_cast<ptrdiff_t>(tried);
    const Range hole = *found;
    if (hole.size() < minimum) continue;
    holes_.erase(found);
    return hole;
  }
  Range room = take_blocks(align_up(minimum, block_size) / block_size, Age::Fresh);
  if (!holes_.empty() && holes_.back().end == room.start) {
    room.start = holes_.back().start;
    holes_.pop_back();
  }
  return room;
}

void Nursery::add_gap(Range gap) {
  if (gap.size() < tuning::smallest_nursery_hole) return;
  gaps_[std::bit_width(gap.size()) - 1].push_back(gap);
  ++gap_count_;
}

// The size class of the smallest that is quick to find, which leaves the large ones for large objects.
size_t Nursery::find_gaps(size_t minimum) const {
  for (size_t size_class = std::bit_width(minimum) - 1; gap_count_ != 0 && size_class < gaps_.size(); ++size_class) {
    if (!gaps_[size_class].empty() && gaps_[size_class].back().size() >= minimum) return size_class;
  }
  return gaps_.size();
}

Range Nursery::take_gap(size_t minimum) {
  const size_t size_class = find_gaps(minimum);
  if (size_class == gaps_.size()) return {};
  const Range gap = gaps_[size_class].back();
  gaps_[size_class].pop_back();
  --gap_count_;
  return gap;
}

Range Nursery::take(size_t minimum, size_t preferred) {
  const Range gap = take_gap(minimum);
  const Range room = gap.size() != 0 ? gap : take_hole(minimum);
  const Range piece{room.start, room.start + std::min(room.size(), preferred)};
  if (gap.size() != 0) {
    add_gap({piece.end, room.end});
  } else {
    add_hole({piece.end, room.end});
  }
  promised_bytes_ += piece.size();
  return piece;
}

void Nursery::open_lane(size_t size_in_bytes) {
  Range room = take_hole(tuning::allocation_buffer_size);
  if (room.size() == 0) return;
  const size_t wanted = std::min(size_in_bytes, Lane::longest);
  const auto is_followed_by_free_block = [&] {
    return room.end % block_size == 0 && room.end < range().end && block_of(room.end) == first_free_block();
  };
  while (room.size() < wanted && is_followed_by_free_block()) {
    const Range block = take_blocks(1, Age::Fresh);
    if (block.size() == 0) break;
    room.end = block.end;
  }
  const Address end = room.start + std::min(room.size(), wanted);
  add_hole({end, room.end});
  promised_bytes_ += end - room.start;
  lane_.open({room.start, end});
}

void Nursery::close_lane() {
  Range rest = lane_.close();
  promised_bytes_ -= rest.size();
  if (rest.size() != 0 && !holes_.empty() && holes_.back().start == rest.end) {
    rest.end = holes_.back().end;
    holes_.pop_back();
  }
  add_hole(rest);
}

std::vector<Address> Nursery::find_owners(std::span<const RootVisitor::Root> byrefs) {
  std::vector<Address> owners;
  if (byrefs.empty()) return owners;
  owners.reserve(byrefs.size());
  std::sort(pieces_.begin(), pieces_.end(), [](const Range& a, const Range& b) { return a.start < b.start; });

  auto piece = pieces_.begin();
  Address start = 0;  // The walk never goes back, so no object is passed twice.
  for (const RootVisitor::Root& byref : byrefs) {
    const Address byte = owning_byte(byref.value);
    while (piece != pieces_.end() && piece->end <= byte) ++piece;
    if (piece == pieces_.end() || byte < piece->start) {
      owners.push_back(is_settled(byte) ? find_settled(byte) : 0);
      continue;
    }
    start = std::max(start, piece->start);
    for (Address next = start; next <= byte; next += size_of(next + header_size)) start = next;
    owners.push_back(start + header_size);
  }
  return owners;
}

void Nursery::for_each_object(FunctionRef<void(Address)> visit) const {
  for (const Range& piece : pieces_) for_each_object_in(piece, visit);
}

Address Nursery::find_settled(Address byte) const {
  const std::vector<Address>& objects = settled_.at(block_of(byte));
  const auto after = std::ranges::upper_bound(objects, byte + header_size);
  return after != objects.begin() && extent_of(after[-1]).contains(byte) ? after[-1] : 0;
}

void Nursery::for_each_settled_object(FunctionRef<void(Address)> visit) const {
  for (const auto& [block, objects] : settled_) std::ranges::for_each(objects, visit);
}

void Nursery::sweep_settled(FunctionRef<bool(Address)> is_live) {
  for (auto& [block, objects] : settled_) {
    std::erase_if(objects, [&](Address object) { return !is_live(object); });
    if (objects.empty()) ages_.as<Age>()[block] = Age::Free;
  }
  std::erase_if(settled_, [](const auto& entry) { return entry.second.empty(); });
}

void Nursery::unsettle() {
  for (const auto& [block, objects] : std::exchange(settled_, {})) {
    ages_.as<Age>()[block] = Age::Aged;
    for (const Address object : objects) {
      pieces_.push_back(extent_of(object));
      surviving_bytes_ += size_of(object);
    }
  }
}

// Returns those that do not settle.
std::vector<Address> Nursery::settle(std::span<const Address> pinned) {
  std::vector<Address> rest;
  Address covered = 0;  // The end of the last object.
  for (auto first = pinned.begin(), end = first; first != pinned.end(); first = end) {
    const size_t block = block_of(*first - header_size);
    const Address block_start = range().start + block * block_size;
    bool can_settle = covered <= block_start;
    size_t bytes = 0;
    for (; end != pinned.end() && block_of(*end - header_size) == block; ++end) {
      can_settle &= layout_of(*end).references.empty() && !may_reach_annex(layout_of(*end));
      bytes += size_of(*end);
      covered = extent_of(*end).end;
    }
    const bool is_full = end - first >= (poisons_ ? 1 : tuning::pins_to_fill_block) || bytes >= block_size / 4 * 3;
    if (can_settle && is_full && covered <= block_start + block_size) {
      ages_.as<Age>()[block] = Age::Settled;
      settled_[block].assign(first, end);
    } else {
      rest.insert(rest.end(), first, end);
    }
  }
  return rest;
}

void Nursery::spare_aged(FunctionRef<void(Address)> visit) {
  std::erase_if(pieces_, [&](const Range& piece) {
    if (piece.size() == 0 || age_of(piece.start) != Age::Aged) return false;
    survivors_.push_back(piece);
    return true;
  });
  std::ranges::replace(std::span(ages_.as<Age>(), touched_blocks_), Age::Aged, Age::Arrived);
  for (const Range& piece : survivors_) for_each_object_in(piece, visit);
}

size_t Nursery::aged_block_bytes() const {
  return block_size * std::ranges::count(std::span(ages(), touched_blocks_), Age::Aged);
}

Range Nursery::take_survivor_block() { return take_blocks(1, Age::Arrived); }

void Nursery::keep_survivors(Range survivors) {
  if (survivors.size() != 0) survivors_.push_back(survivors);
}

void Nursery::finish_collection(std::span<const Address> pinned, bool may_settle) {
  if (poisons_) poison_around(pinned);
  std::vector<Address> unsettled;
  if (may_settle) pinned = unsettled = settle(pinned);
  for (Age& age : std::span(ages_.as<Age>(), touched_blocks_)) {
    if (age != Age::Settled) age = age == Age::Arrived ? Age::Aged : Age::Free;
  }
  if (!poisons_ || next_block_ >= tuning::quarantine_blocks) next_block_ = 0;

  pieces_.swap(survivors_);
  survivors_.clear();
  holes_.clear();
  for (std::vector<Range>& gaps : gaps_) gaps.clear();
  gap_count_ = 0;
  reuse_blocks_around(pinned);

  promised_bytes_ = surviving_bytes_ = pinned_bytes_ = 0;
  for (const Address object : pinned) pinned_bytes_ += size_of(object);
  for (const Range& piece : pieces_) surviving_bytes_ += piece.size();
}

Range Nursery::spare_beyond(size_t size_in_bytes) const {
  size_t needed = touched_blocks_;
  while (!poisons_ && needed * block_size > size_in_bytes && ages()[needed - 1] == Age::Free) --needed;
  return {range().start + needed * block_size, range().start + touched_bytes()};
}

void Nursery::release(Range spare) {
  const Range rest = spare_beyond(spare.start - range().start);
  release_pages(rest);
  touched_blocks_ = block_of(rest.start);
}

void Nursery::poison_around(std::span<const Address> pinned) {
  for (Range rest : pieces_) {
    auto object = std::lower_bound(pinned.begin(), pinned.end(), rest.start);
    for (; object != pinned.end() && *object < rest.end; ++object) {
      const Range kept = extent_of(*object);
      std::memset(as_pointer(rest.start), poison_byte, kept.start - rest.start);
      rest.start = kept.end;
    }
    std::memset(as_pointer(rest.start), poison_byte, rest.size());
  }
}

void Nursery::reuse_blocks_around(std::span<const Address> pinned) {
  Range rest;  // Of the block that the last object ended in.
  for (const Address object : pinned) {
    const Range kept = extent_of(object);
    if (!rest.contains(kept.start)) {
      add_gap(rest);
      rest.start = kept.start & ~(block_size - 1);
    }
    rest.end = align_up(kept.end, block_size);
    std::fill(ages_.as<Age>() + block_of(kept.start), ages_.as<Age>() + block_of(rest.end), Age::Fresh);
    add_gap({rest.start, kept.start});
    pieces_.push_back(kept);
    rest.start = kept.end;
  }
  add_gap(rest);
}

}  // namespace hunch::gc
