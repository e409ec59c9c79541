#pragma once

#include "base/os_reservation.h"
#include "gc/object_model.h"

namespace hunch::gc {

inline Range range_of(const os::Reservation& reservation) {
  return {reservation.start(), reservation.start() + reservation.size()};
}

// Asks for huge pages in `range`, which saves page faults and TLB misses. Its first huge page is left out, so that a
// program that allocates little stays small.
void prefer_huge_pages(Range range);

// Zeroes `range`, by giving its whole pages back to the system.
void release_pages(Range range);

// An allowance of free memory that stays resident.
class SpareMemory {
 public:
  explicit SpareMemory(size_t size_in_bytes) : left_(size_in_bytes) {}

  // Keeps as much of `free` as is still allowed, and releases the rest if that is worth a system call. Returns where
  // the released part starts, which is zero to its end.
  Address keep_or_release(Range free);

  size_t released_bytes() const { return released_bytes_; }

 private:
  size_t left_;
  size_t released_bytes_ = 0;
};

}  // namespace hunch::gc
