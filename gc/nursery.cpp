#include "gc/nursery.h"

#include <bit>
#include <cstring>

#include "base/os_memory.h"
#include "gc/heap.h"
#include "gc/tuning.h"

namespace hunch::gc {
namespace {

static_assert(large_object_size <= Nursery::block_size);

}  // namespace

Nursery::Nursery(size_t reserved_bytes, bool poisons)
    : memory_(reserved_bytes), ages_(reserved_bytes / block_size), poisons_(poisons) {
  if (!ages_.commit_first(ages_.size())) throw std::bad_alloc();
  prefer_huge_pages(range());
}

Range Nursery::take_blocks(size_t count, Age age) {
  const size_t block_count = ages_.size();
  const std::span<Age> ages(ages_.as<Age>(), block_count);
  while (next_block_ < block_count && ages[next_block_] != Age::Free) ++next_block_;
  const auto run = std::ranges::search_n(ages.subspan(next_block_), static_cast<ptrdiff_t>(count), Age::Free);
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

// The smallest that is quick to find, which leaves the large ones for large objects.
Range Nursery::take_gap(size_t minimum) {
  for (size_t size_class = std::bit_width(minimum) - 1; gap_count_ != 0 && size_class < gaps_.size(); ++size_class) {
    std::vector<Range>& gaps = gaps_[size_class];
    if (gaps.empty() || gaps.back().size() < minimum) continue;
    const Range gap = gaps.back();
    gaps.pop_back();
    --gap_count_;
    return gap;
  }
  return {};
}

size_t Nursery::open_piece(size_t minimum, size_t preferred) {
  const Range gap = take_gap(minimum);
  const Range room = gap.size() != 0 ? gap : take_hole(minimum);
  const Range piece{room.start, room.start + std::min(room.size(), preferred)};
  if (gap.size() != 0) {
    add_gap({piece.end, room.end});
  } else {
    add_hole({piece.end, room.end});
  }
  fresh_bytes_ += piece.size();
  pieces_.push_back(piece);
  return pieces_.size() - 1;
}

void Nursery::close_piece(size_t name, Address end) { pieces_[name].end = end; }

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
      owners.push_back(0);
      continue;
    }
    start = std::max(start, piece->start);
    for (Address next = start; next <= byte; next += size_of(next + header_size)) start = next;
    owners.push_back(start + header_size);
  }
  return owners;
}

void Nursery::for_each_object(FunctionRef<void(Address)> visit) const {
  for (const Range& piece : pieces_) {
    for (Address start = piece.start; start < piece.end; start += size_of(start + header_size)) {
      visit(start + header_size);
    }
  }
}

Range Nursery::take_survivor_block() { return take_blocks(1, Age::Arrived); }

void Nursery::keep_survivors(Range survivors) {
  if (survivors.size() != 0) survivors_.push_back(survivors);
}

void Nursery::finish_collection(std::span<const Address> pinned) {
  if (poisons_) poison_around(pinned);
  for (Age& age : std::span(ages_.as<Age>(), touched_blocks_)) age = age == Age::Arrived ? Age::Aged : Age::Free;
  if (!poisons_ || next_block_ >= tuning::quarantine_blocks) next_block_ = 0;

  pieces_.swap(survivors_);
  survivors_.clear();
  holes_.clear();
  for (std::vector<Range>& gaps : gaps_) gaps.clear();
  gap_count_ = 0;
  reuse_blocks_around(pinned);

  fresh_bytes_ = 0;
  surviving_bytes_ = 0;
  for (const Range& piece : pieces_) surviving_bytes_ += piece.size();
}

void Nursery::release_beyond(size_t size_in_bytes) {
  if (poisons_) return;
  size_t needed = touched_blocks_;
  while (needed * block_size > size_in_bytes && ages()[needed - 1] == Age::Free) --needed;
  release_pages({range().start + needed * block_size, range().start + touched_blocks_ * block_size});
  touched_blocks_ = needed;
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
