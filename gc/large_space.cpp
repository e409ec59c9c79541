#include "gc/large_space.h"

#include <utility>

#include "gc/card_table.h"
#include "gc/pages.h"

namespace hunch::gc {

LargeSpace::LargeSpace(Range range) : range_(range), top_(range.start), touched_top_(range.start) {
  prefer_huge_pages(range);
}

size_t LargeSpace::chunk_size_for(size_t size_in_bytes) { return align_up(sizeof(Address) + size_in_bytes, card_size); }

size_t LargeSpace::growth_for(size_t size_in_bytes) const {
  const size_t chunk_size = chunk_size_for(size_in_bytes);
  return holes_.lower_bound(chunk_size) != holes_.end() ? 0 : chunk_size;
}

LargeSpace::Allocation LargeSpace::allocate(size_t size_in_bytes) {
  const size_t chunk_size = chunk_size_for(size_in_bytes);
  Address start = top_;
  if (const auto hole = holes_.lower_bound(chunk_size); hole != holes_.end()) {
    start = hole->second;
    if (hole->first > chunk_size) holes_.emplace(hole->first - chunk_size, start + chunk_size);
    holes_.erase(hole);
  } else if (chunk_size <= range_.end - top_) {
    top_ += chunk_size;
  } else {
    return {};
  }

  const Address end = start + chunk_size;
  const Range to_zero{start, std::min(end, touched_top_)};
  touched_top_ = std::max(touched_top_, end);
  chunks_.emplace(start, end);
  used_bytes_ += chunk_size;
  demand_ += chunk_size;
  mark_word(start + object_offset) = 0;
  return {start + object_offset, to_zero};
}

Address LargeSpace::object_containing(Address byte) const {
  auto chunk = chunks_.upper_bound(byte);
  if (chunk == chunks_.begin()) return 0;
  --chunk;
  return byte < chunk->second ? chunk->first + object_offset : 0;
}

void LargeSpace::sweep() {
  holes_.clear();
  top_ = range_.start;
  for (auto chunk = chunks_.begin(); chunk != chunks_.end();) {
    const Range extent{chunk->first, chunk->second};
    const Address object = extent.start + object_offset;
    if (!is_marked(object)) {
      used_bytes_ -= extent.size();
      chunk = chunks_.erase(chunk);
      continue;
    }
    const Range hole{top_, extent.start};
    if (hole.size() > 0) holes_.emplace(hole.size(), hole.start);
    top_ = extent.end;
    ++chunk;
  }
  recent_demand_ = std::max(std::exchange(demand_, 0), recent_demand_ / 4 * 3);
}

size_t LargeSpace::release_beyond(size_t size_in_bytes) {
  SpareMemory spare(size_in_bytes);
  Address hole_start = range_.start;
  for (const auto& [start, end] : chunks_) spare.keep_or_release({std::exchange(hole_start, end), start});
  const Address end = std::exchange(touched_top_, spare.keep_or_release({top_, touched_top_}));
  return end - range_.start - spare.released_bytes();
}

}  // namespace hunch::gc
