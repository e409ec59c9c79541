#include "vm/code/reusable_code.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <new>

#include "base/bits.h"
#include "base/check.h"
#include "base/os_memory.h"
#include "vm/code/code.h"

namespace hunch::vm {

ReusableCode::ReusableCode(uint8_t* writable, uint8_t* executable)
    : writable_(writable),
      executable_(executable),
      index_(static_cast<std::atomic<const Code*>*>(os::map(index_size))) {
  if (index_ == nullptr) throw std::bad_alloc();
}

ReusableCode::~ReusableCode() { os::unmap(index_, index_size); }

bool ReusableCode::open_block(size_t least_size_in_bytes) {
  constexpr size_t usual_size = 16 << 10;
  const size_t size = std::bit_ceil(std::max({least_size_in_bytes, usual_size, static_cast<size_t>(getpagesize())}));
  std::vector<size_t>& spares = spare_blocks_[size];
  if (spares.empty()) {
    if (top_ + size > capacity) return false;
    spares.push_back(top_);
    top_ += size;
  }
  cursor_ = spares.back();
  limit_ = cursor_ + size;
  spares.pop_back();
  blocks_[cursor_] = {size, 0};
  return true;
}

void ReusableCode::set_index(size_t offset, size_t size_in_bytes, const Code* code) {
  for (size_t i = offset / granule; i * granule < offset + size_in_bytes; ++i)
    index_[i].store(code, std::memory_order_release);
}

size_t ReusableCode::allocate(size_t size_in_bytes, Code* code) {
  if (cursor_ + size_in_bytes > limit_ && !open_block(size_in_bytes)) return capacity;
  const size_t offset = cursor_;
  cursor_ += align_up(size_in_bytes, granule);
  ++std::prev(blocks_.upper_bound(offset))->second.body_count;
  if (code) code->start = executable_ + offset;
  set_index(offset, size_in_bytes, code);
  return offset;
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
  madvise(writable_ + start, size, MADV_REMOVE);
  // An emulator does not see writes through the other view, but this makes it forget what it has translated.
  if (mprotect(executable_ + start, size, PROT_NONE) == 0)
    HUNCH_CHECK(mprotect(executable_ + start, size, PROT_READ | PROT_EXEC) == 0);
}

}  // namespace hunch::vm
