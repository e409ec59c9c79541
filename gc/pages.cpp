#include "gc/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "base/os_memory.h"

namespace hunch::gc {

using os::huge_page_size;

void prefer_huge_pages(Range range) {
  // Only a hint: a kernel without them refuses, and nothing is lost but speed.
  madvise(as_pointer(range.start + huge_page_size), range.size() - huge_page_size, MADV_HUGEPAGE);
}

void release_pages(Range range) {
  const size_t page_size = getpagesize();
  const Address first_page = std::min(align_up(range.start, page_size), range.end);
  const Address last_page = std::max(range.end & ~(page_size - 1), first_page);
  std::memset(as_pointer(range.start), 0, first_page - range.start);
  if (last_page > first_page) os::discard(as_pointer(first_page), last_page - first_page);
  std::memset(as_pointer(last_page), 0, range.end - last_page);
}

Address SpareMemory::keep_or_release(Range free) {
  const size_t kept = std::min(free.size(), left_);
  left_ -= kept;
  // Releasing part of a huge page would split it.
  const Address first_released = align_up(free.start + kept, huge_page_size);
  if (first_released + huge_page_size > free.end) return free.end;
  release_pages({first_released, free.end});
  released_bytes_ += free.end - first_released;
  return first_released;
}

}  // namespace hunch::gc
