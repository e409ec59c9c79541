#pragma once

#include "gc/object_model.h"

namespace hunch::gc {

// Zeroed address space that costs memory only where it is touched. It starts on a huge page's boundary.
class Reservation {
 public:
  // Throws std::bad_alloc.
  explicit Reservation(size_t size_in_bytes);
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation();

  Range range() const { return range_; }

  template <typename T>
  T* as() const {
    return reinterpret_cast<T*>(range_.start);
  }

 private:
  Range mapping_;
  Range range_;
};

// Asks for huge pages in `range`, which saves page faults and TLB misses. Its first huge page is left out, so that a
// program that allocates little stays small.
void prefer_huge_pages(Range range);

// Zeroes `range`, by giving its whole pages back to the system.
void release_pages(Range range);

}  // namespace hunch::gc
