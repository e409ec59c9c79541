#include "gc/spaces/free_memory.h"

#include <bit>

namespace hunch::gc {

void FreeMemory::clear() {
  for (std::vector<Address>& starts : narrow_) starts.clear();
  has_narrow_ = {};
  wide_.clear();
  gaps_.clear();
  next_wide_ = next_gaps_ = free_bytes_ = 0;
}

void FreeMemory::add_hole(Range hole) {
  const size_t cards = hole.size() / card_size;
  free_bytes_ += hole.size();
  if (cards >= wide_cards) {
    wide_.push_back(hole);
  } else if (cards != 0) {
    narrow_[cards].push_back(hole.start);
    has_narrow_[cards / 64] |= uint64_t{1} << (cards % 64);
  }
}

void FreeMemory::add_gaps(Range stretch, size_t free_bytes) {
  gaps_.push_back({stretch, free_bytes});
  free_bytes_ += free_bytes;
}

Range FreeMemory::take_hole(size_t least, size_t most) {
  Range hole;
  for (size_t cards = least / card_size; cards < wide_cards && hole.size() == 0; cards = (cards | 63) + 1) {
    const uint64_t sizes = has_narrow_[cards / 64] >> (cards % 64);
    if (sizes == 0) continue;
    cards += std::countr_zero(sizes);
    hole = {narrow_[cards].back(), narrow_[cards].back() + cards * card_size};
    narrow_[cards].pop_back();
    if (narrow_[cards].empty()) has_narrow_[cards / 64] &= ~(uint64_t{1} << (cards % 64));
  }
  if (hole.size() == 0 && next_wide_ < wide_.size()) hole = wide_[next_wide_++];

  const Range piece{hole.start, hole.start + std::min(hole.size(), most)};
  const Range rest{piece.end, hole.end};
  if (rest.size() >= wide_cards * card_size) {
    wide_[--next_wide_] = rest;
    free_bytes_ -= piece.size();
  } else {
    free_bytes_ -= hole.size();
    add_hole(rest);
  }
  return piece;
}

Range FreeMemory::take_gaps() {
  if (next_gaps_ == gaps_.size()) return {};
  free_bytes_ -= gaps_[next_gaps_].free_bytes;
  return gaps_[next_gaps_++].stretch;
}

}  // namespace hunch::gc
