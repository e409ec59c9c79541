#pragma once

#include "base/os_reservation.h"
#include "gc/object_model.h"

// Advice to the system on pages. A kernel that lacks a kind refuses, and nothing is lost but speed.
namespace hunch::gc {

inline Range range_of(const os::Reservation& reservation) {
  return {reservation.start(), reservation.start() + reservation.size()};
}

// Huge pages save page faults and TLB misses, and waste memory that is used sparsely.
void prefer_huge_pages(Range range);
void avoid_huge_pages(Range range);

// So that a program that allocates little stays small.
void prefer_huge_pages_after_first(Range range);

// Replaces the small pages that `range` already has.
void collapse_into_huge_pages(Range range);

// Takes the page faults of `range` now. What it holds stays.
void fault_in(Range range);

// Of one huge page's worth of memory.
size_t resident_bytes_from(Address start);

// Zeroes `range`, by giving its whole pages back to the system.
void release_pages(Range range);

}  // namespace hunch::gc
