#pragma once

#include <cstddef>

namespace hunch {

// `memmove`, without its cliff. For a block of a few KB or more, the C library uses an instruction that AMD's
// processors run some 20 times slower if the destination is up to 31 bytes further into its page than the source. Two
// buffers of 4,096 bytes that were allocated one after the other lie just so.
void move_bytes(void* to, const void* from, size_t size_in_bytes);

}  // namespace hunch
