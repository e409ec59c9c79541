#include "base/os_memory.h"

#include <sys/mman.h>

#include <atomic>
#include <cstdint>
#include <cstring>

#include "base/bits.h"

namespace hunch::os {
namespace {

void* map_near(uintptr_t hint, size_t size_in_bytes) {
  void* start = mmap(reinterpret_cast<void*>(hint), size_in_bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start == MAP_FAILED ? nullptr : start;
}

}  // namespace

void* map(size_t size_in_bytes) { return map_near(0, size_in_bytes); }

void* map_low(size_t size_in_bytes) {
  constexpr uintptr_t low_start = 0x40000000;
  constexpr uintptr_t low_size = 0x40000000;
  static std::atomic<uintptr_t> used;
  const bool is_huge = size_in_bytes == huge_page_size;
  const size_t alignment = is_huge ? huge_page_size : 64 << 10;
  uintptr_t old = used.load();
  while (!used.compare_exchange_weak(old, align_up(old, alignment) + size_in_bytes)) continue;
  void* start = map_near(low_start + align_up(old, alignment) % low_size, size_in_bytes);
  if (start && is_huge) madvise(start, size_in_bytes, MADV_HUGEPAGE);
  return start;
}

void populate(void* start, size_t size_in_bytes) { madvise(start, size_in_bytes, MADV_POPULATE_WRITE); }

void collapse(void* start, size_t size_in_bytes) {
  constexpr int advice = 25;  // MADV_COLLAPSE, of Linux 6.1.
  madvise(start, size_in_bytes, advice);
}

void unmap(void* start, size_t size_in_bytes) { munmap(start, size_in_bytes); }

void discard(void* start, size_t size_in_bytes) {
  if (madvise(start, size_in_bytes, MADV_DONTNEED) == 0) return;
  // One locked page fails the whole call, so this narrows down where they are.
  if (size_in_bytes <= huge_page_size) {
    std::memset(start, 0, size_in_bytes);
    return;
  }
  const size_t half = align_up(size_in_bytes / 2, huge_page_size);
  discard(start, half);
  discard(static_cast<char*>(start) + half, size_in_bytes - half);
}

}  // namespace hunch::os
