#include "vm/code/reusable_code.h"

#include <unistd.h>

#include <algorithm>
#include <bit>

#include "base/bits.h"
#include "vm/code/code.h"
#include "vm/code/code_views.h"
#include "vm/tuning.h"

namespace hunch::vm {

ReusableCode::ReusableCode(const CodeViews& views, size_t start, size_t capacity_in_bytes)
    : views_(views), start_(start), index_(capacity_in_bytes / granule * sizeof(Entry)), top_(start) {}

bool ReusableCode::open_block(size_t least_size_in_bytes) {
  const size_t size = std::bit_ceil(
      std::max({least_size_in_bytes, tuning::reusable_code_block_size, static_cast<size_t>(getpagesize())}));
  std::vector<size_t>& spares = spare_blocks_[size];
  if (spares.empty()) {
    if (!index_.commit_first((top_ + size - start_) / granule * sizeof(Entry))) return false;
    views_.include_in_dumps(top_, size);
    spares.push_back(top_);
    top_ += size;
  }
  if (limit_ != 0) {
    const auto [start, block] = *std::prev(blocks_.lower_bound(limit_));
    views_.finish_writing(start, block.size_in_bytes);
  }
  cursor_ = spares.back();
  limit_ = cursor_ + size;
  spares.pop_back();
  blocks_[cursor_] = {size, 0};
  return true;
}

void ReusableCode::set_index(size_t offset, size_t size_in_bytes, const Code* code) {
  for (size_t byte = 0; byte < size_in_bytes; byte += granule)
    entry_at(offset + byte).store(code, std::memory_order_release);
}

std::optional<size_t> ReusableCode::allocate(size_t size_in_bytes, Code* code) {
  if (cursor_ + size_in_bytes > limit_ && !open_block(size_in_bytes)) return std::nullopt;
  const size_t offset = cursor_;
  cursor_ += align_up(size_in_bytes, granule);
  ++std::prev(blocks_.upper_bound(offset))->second.body_count;
  if (code) code->start = views_.executable() + offset;
  set_index(offset, size_in_bytes, code);
  return offset;
}

std::vector<const Code*> ReusableCode::bodies() const {
  std::vector<const Code*> all;
  for (size_t offset = start_; offset < top_; offset += granule) {
    const Code* code = entry_at(offset);
    if (code != nullptr && (all.empty() || all.back() != code)) all.push_back(code);
  }
  return all;
}

void ReusableCode::free(size_t offset, size_t size_in_bytes) {
  set_index(offset, size_in_bytes, nullptr);
  const auto block = std::prev(blocks_.upper_bound(offset));
  if (--block->second.body_count != 0) return;
  const size_t start = block->first;
  const size_t size = block->second.size_in_bytes;
  if (limit_ == start + size) cursor_ = limit_ = 0;
  blocks_.erase(block);
  spare_blocks_[size].push_back(start);
  views_.release(start, size);
}

}  // namespace hunch::vm
