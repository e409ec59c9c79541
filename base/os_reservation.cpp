#include "base/os_reservation.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <new>

#include "base/bits.h"
#include "base/os_memory.h"

namespace hunch::os {

Reservation::Reservation(size_t size_in_bytes)
    : size_(size_in_bytes),
      mapped_size_(align_up(size_in_bytes, huge_page_size) + huge_page_size),
      mapping_(mmap(nullptr, mapped_size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)),
      start_(align_up(reinterpret_cast<uintptr_t>(mapping_), huge_page_size)) {
  if (mapping_ == MAP_FAILED) throw std::bad_alloc();
}

Reservation::~Reservation() { unmap(mapping_, mapped_size_); }

bool Reservation::commit(size_t offset_in_bytes, size_t size_in_bytes) const {
  if (offset_in_bytes + size_in_bytes > size_) return false;
  const size_t into_page = offset_in_bytes % getpagesize();
  return mprotect(as<char>() + offset_in_bytes - into_page, size_in_bytes + into_page, PROT_READ | PROT_WRITE) == 0;
}

bool Reservation::grow(size_t size_in_bytes) {
  constexpr size_t least_step = 256 << 10;
  const size_t end = std::max(std::min(align_up(size_in_bytes, least_step), size_), size_in_bytes);
  if (!commit(committed_, end - committed_)) return false;
  committed_ = end;
  return true;
}

bool Reservation::decommit(size_t offset_in_bytes, size_t size_in_bytes) const {
  return mprotect(as<char>() + offset_in_bytes, size_in_bytes, PROT_NONE) == 0;
}

}  // namespace hunch::os
