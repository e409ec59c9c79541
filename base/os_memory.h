#pragma once

#include <cstddef>

// Whole pages from the operating system. Each mapping function returns zeroed memory, or null.
namespace hunch::os {

// Readable and writable. A page costs memory only once it is touched.
void* map(size_t size_in_bytes);

// Like `map`, but below 2 GB while there is room.
void* map_low(size_t size_in_bytes);

void unmap(void* start, size_t size_in_bytes);

// Gives the pages back to the system. They read as zero afterwards.
void discard(void* start, size_t size_in_bytes);

}  // namespace hunch::os
