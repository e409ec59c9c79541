#pragma once

#include <cstddef>
#include <cstdint>

namespace hunch::gc {

// Objects of this many bytes and more may be born old, and seldom move. Smaller ones are always born young.
inline constexpr size_t large_object_size = 85000;

// The largest object, in bytes, that is worth trying to fit into an AllocationBuffer inline.
inline constexpr size_t max_inline_allocation_size = 8192;

enum class Placement : uint8_t { Movable, Pinned };

// Arbitrary contents are only for arrays without references.
enum class Contents : uint8_t { Zeroed, Arbitrary };

struct BufferHistory;

// Young memory that one thread allocates from. The addresses are biased by the header's size, so `cursor` is the next
// object's reference.
struct AllocationBuffer {
  uintptr_t cursor = 0;
  uintptr_t limit = 0;  // The memory is zeroed this far.
  uintptr_t end = 0;
  uint64_t taken_bytes = 0;          // Over the buffer's life, counting the room that is still in it.
  BufferHistory* history = nullptr;  // The heap's own record of it.

  // `size_in_bytes` is a multiple of 8. Returns null if there is no room.
  void* try_allocate(size_t size_in_bytes) {
    const uintptr_t object = cursor;
    if (object + size_in_bytes > limit) return nullptr;
    cursor = object + size_in_bytes;
    return reinterpret_cast<void*>(object);
  }

  size_t room() const { return end - cursor; }
  uint64_t allocated_bytes() const { return taken_bytes - room(); }
};

}  // namespace hunch::gc
