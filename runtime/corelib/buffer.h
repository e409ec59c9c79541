#pragma once

#include <cstddef>
#include <cstdint>

// CoreLib's memset and memmove for big blocks, which it has pinned, so collections need not wait for them.
namespace hunch::runtime {

void* fill_pinned(void* start, int32_t value, size_t size_in_bytes);
void* move_pinned(void* destination, const void* source, size_t size_in_bytes);

}  // namespace hunch::runtime
