#include "gc/reservation.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <new>

#include "base/os_memory.h"

namespace hunch::gc {
namespace {

constexpr size_t huge_page_size = 2 * megabyte;

}  // namespace

Reservation::Reservation(size_t size_in_bytes) {
  const size_t mapped_size = align_up(size_in_bytes, huge_page_size) + huge_page_size;
  const Address mapped = address_of(os::map(mapped_size));
  if (mapped == 0) throw std::bad_alloc();
  mapping_ = {mapped, mapped + mapped_size};
  range_.start = align_up(mapped, huge_page_size);
  range_.end = range_.start + size_in_bytes;
}

Reservation::~Reservation() { os::unmap(as_pointer(mapping_.start), mapping_.size()); }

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
