#include "gc/spaces/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "base/os_memory.h"

namespace hunch::gc {

using os::huge_page_size;

void prefer_huge_pages(Range range) { madvise(as_pointer(range.start), range.size(), MADV_HUGEPAGE); }

void avoid_huge_pages(Range range) { madvise(as_pointer(range.start), range.size(), MADV_NOHUGEPAGE); }

void prefer_huge_pages_after_first(Range range) { prefer_huge_pages({range.start + huge_page_size, range.end}); }

void collapse_into_huge_pages(Range range) { os::collapse(as_pointer(range.start), range.size()); }

void fault_in(Range range) {
  const Address first_page = range.start & -static_cast<Address>(getpagesize());
  os::populate(as_pointer(first_page), range.end - first_page);
}

size_t resident_bytes_from(Address start) {
  std::array<unsigned char, huge_page_size / 4096> pages{};
  if (mincore(as_pointer(start), huge_page_size, pages.data()) != 0) return 0;
  return std::ranges::count_if(pages, [](unsigned char page) { return page & 1; }) * getpagesize();
}

void release_pages(Range range) {
  const size_t page_size = getpagesize();
  const Address first_page = std::min(align_up(range.start, page_size), range.end);
  const Address last_page = std::max(range.end & ~(page_size - 1), first_page);
  std::memset(as_pointer(range.start), 0, first_page - range.start);
  if (last_page > first_page) os::discard(as_pointer(first_page), last_page - first_page);
  std::memset(as_pointer(last_page), 0, range.end - last_page);
}

}  // namespace hunch::gc
