#include "gc/spaces/large_space.h"

#include <cstring>

#include "base/os_memory.h"
#include "gc/spaces/pages.h"
#include "gc/tuning.h"

namespace hunch::gc {

LargeSpace::LargeSpace(Range range)
    : range_(range), top_(range.start), touched_top_(range.start), unswept_start_(range.end) {
  avoid_huge_pages(range);  // See DenseRegions.
}

size_t LargeSpace::growth_for(size_t size_in_bytes) {
  const size_t chunk_size = chunk_size_for(size_in_bytes);
  const auto has_hole = [&] { return !holes_.empty() && holes_.rbegin()->first >= chunk_size; };
  if (!has_hole()) sweep(tuning::chunks_to_sweep);
  return has_hole() ? 0 : chunk_size;
}

LargeSpace::Allocation LargeSpace::allocate(size_t size_in_bytes, Placement placement) {
  const size_t chunk_size = chunk_size_for(size_in_bytes);
  Address start = top_;
  if (const auto hole = holes_.lower_bound({chunk_size, 0}); hole != holes_.end()) {
    start = hole->second;
    if (hole->first > chunk_size) holes_.emplace(hole->first - chunk_size, start + chunk_size);
    holes_.erase(hole);
  } else if (chunk_size <= range_.end - top_) {
    top_ += chunk_size;
  } else {
    return {};
  }

  const Address end = start + chunk_size;
  const Address first = start + sizeof(ChunkHeader);
  const Range to_zero{first, std::clamp(touched_top_, first, end)};
  touched_top_ = std::max(touched_top_, end);
  chunks_.emplace(start, end);
  used_bytes_ += chunk_size;
  pinned_bytes_ += placement == Placement::Pinned ? chunk_size : 0;
  demand_ += chunk_size;
  header_of(start + object_offset) = {finished_trace_, placement == Placement::Pinned, 0};
  return {start + object_offset, to_zero};
}

bool LargeSpace::is_dead(Address start) const {
  return start >= unswept_start_ && header_of(start + object_offset).last_trace != finished_trace_;
}

Address LargeSpace::object_containing(Address byte) const {
  auto chunk = chunks_.upper_bound(byte);
  if (chunk == chunks_.begin()) return 0;
  --chunk;
  return byte < chunk->second && !is_dead(chunk->first) ? chunk->first + object_offset : 0;
}

void LargeSpace::finish_marking(size_t live_bytes, size_t pinned_bytes) {
  finished_trace_ = current_trace_;
  unswept_start_ = range_.start;
  used_bytes_ = live_bytes;
  pinned_bytes_ = pinned_bytes;
  recent_demand_ = std::max(std::exchange(demand_, 0), recent_demand_ / 4 * 3);
}

void LargeSpace::sweep(size_t chunk_count) {
  auto chunk = chunks_.lower_bound(unswept_start_);
  for (; chunk != chunks_.end() && chunk_count != 0; --chunk_count)
    chunk = is_dead(chunk->first) ? free_chunk(chunk) : std::next(chunk);
  unswept_start_ = chunk != chunks_.end() ? chunk->first : range_.end;
}

// Returns the next one.
LargeSpace::Chunks::iterator LargeSpace::free_chunk(Chunks::iterator chunk) {
  const Range freed{chunk->first, chunk->second};
  const Address start = chunk != chunks_.begin() ? std::prev(chunk)->second : range_.start;
  holes_.erase({freed.start - start, start});
  const auto next = chunks_.erase(chunk);
  if (next == chunks_.end()) {
    top_ = start;
  } else {
    holes_.erase({next->first - freed.end, freed.end});
    holes_.emplace(next->first - start, start);
  }
  return next;
}

std::vector<Range> LargeSpace::spare_ranges() const {
  std::vector<Range> ranges;
  for (auto hole = holes_.lower_bound({os::huge_page_size, 0}); hole != holes_.end(); ++hole)
    ranges.push_back({hole->second, hole->second + hole->first});
  std::ranges::sort(ranges, {}, &Range::start);
  ranges.push_back({top_, touched_top_});
  return ranges;
}

void LargeSpace::release(Range spare) {
  const auto after = chunks_.lower_bound(spare.end);
  if (after != chunks_.begin() && std::prev(after)->second > spare.start) return;
  release_pages(spare);
  if (spare.end == touched_top_) touched_top_ = spare.start;
}

LargeSpace::Moves LargeSpace::plan_compaction(std::span<const Address> pinned) const {
  Moves moves;
  Address next = range_.start;
  for (const auto& [start, end] : chunks_) {
    const Address object = start + object_offset;
    if (header_of(object).is_pinned || std::ranges::binary_search(pinned, object)) next = start;
    if (next != start) moves.emplace_back(object, next + object_offset);
    next += end - start;
  }
  return moves;
}

void LargeSpace::compact(const Moves& moves) {
  if (moves.empty()) return;
  for (const auto& [from, to] : moves) {
    auto chunk = chunks_.extract(from - object_offset);
    const size_t size = chunk.mapped() - chunk.key();
    std::memmove(as_pointer(to - object_offset), as_pointer(chunk.key()), size);
    chunk.key() = to - object_offset;
    chunk.mapped() = chunk.key() + size;
    chunks_.insert(std::move(chunk));
  }
  holes_.clear();
  top_ = range_.start;
  for (const auto& [start, end] : chunks_) {
    if (start != top_) holes_.emplace(start - top_, top_);
    top_ = end;
  }
}

}  // namespace hunch::gc
