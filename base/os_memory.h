#pragma once

#include <cstddef>

// Whole pages from the operating system. Each mapping function returns zeroed memory, or null.
namespace hunch::os {

constexpr size_t huge_page_size = 2 << 20;

// Readable and writable. A page costs memory only once it is touched.
void* map(size_t size_in_bytes);

// Like `map`, but below 2 GB while there is room. A request for exactly one huge page gets one, if the system has any.
void* map_low(size_t size_in_bytes);

void unmap(void* start, size_t size_in_bytes);

// Takes the page faults of a range now, which is cheaper than one at a time. Only a hint.
void populate(void* start, size_t size_in_bytes);

// Replaces the small pages of a range with huge ones, even where the system gives none unasked. Only a hint.
void collapse(void* start, size_t size_in_bytes);

// Gives private pages back to the system, or clears those that the program has locked. They read as zero afterwards.
void discard(void* start, size_t size_in_bytes);

}  // namespace hunch::os
