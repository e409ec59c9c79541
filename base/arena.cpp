#include "base/arena.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <new>

#include "base/memory_reserve.h"
#include "base/os_memory.h"
#include "base/sanitizers.h"

#ifdef HUNCH_SANITIZES_ADDRESSES
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) void()
#define ASAN_UNPOISON_MEMORY_REGION(start, size) void()
#endif

namespace hunch {
namespace {

constexpr size_t scratch_size = 256 << 10;

// Under AddressSanitizer a chunk is poisoned but for its allocations, which have gaps between them. The arena's limit
// then stays at zero, so that every allocation comes here.
#ifdef HUNCH_SANITIZES_ADDRESSES
constexpr size_t gap_size = 16;
#else
constexpr size_t gap_size = 0;
#endif

// Zeroed chunks that scratch arenas have finished with. Like malloc's own caches, they belong to the process.
std::atomic<void*> spare_chunks[12];

void* take_scratch_chunk() {
  for (std::atomic<void*>& spare : spare_chunks) {
    if (spare.load(std::memory_order_relaxed) == nullptr) continue;
    if (void* chunk = spare.exchange(nullptr, std::memory_order_acquire)) return chunk;
  }
  return os::map(scratch_size);
}

void recycle_scratch_chunk(void* chunk, size_t used_bytes) {
  std::memset(chunk, 0, used_bytes);
  for (std::atomic<void*>& spare : spare_chunks) {
    void* none = nullptr;
    if (spare.compare_exchange_strong(none, chunk, std::memory_order_release)) return;
  }
  os::unmap(chunk, scratch_size);
}

uintptr_t end_of(std::span<const char> chunk) { return reinterpret_cast<uintptr_t>(chunk.data()) + chunk.size(); }

size_t usual_chunk_size(Arena::Placement placement, size_t previous_size) {
  switch (placement) {
    case Arena::Placement::Scratch: return scratch_size;
    // The least is what a small dynamic method needs.
    case Arena::Placement::Small: return std::clamp<size_t>(2 * previous_size, 1 << 10, 32 << 10);
    // Mapped pages are zeroed only when touched, so mapped chunks can start large.
    case Arena::Placement::PreferLow: return std::clamp<size_t>(2 * previous_size, 256 << 10, os::huge_page_size);
    default: return os::huge_page_size;
  }
}

}  // namespace

struct Arena::Chunk {
  Chunk* previous;
  size_t size_in_bytes;
};

Arena::~Arena() {
  size_t unused_bytes = end_of(newest_chunk()) - cursor_;
  while (Chunk* chunk = chunks_) {
    chunks_ = chunk->previous;
    ASAN_UNPOISON_MEMORY_REGION(chunk, chunk->size_in_bytes);
    const size_t used_bytes = chunk->size_in_bytes - std::exchange(unused_bytes, 0);
    if (return_to_reserve(chunk)) continue;
    if (placement_ == Placement::Small) {
      std::free(chunk);
    } else if (placement_ == Placement::Scratch && chunk->size_in_bytes == scratch_size) {
      recycle_scratch_chunk(chunk, used_bytes);
    } else {
      os::unmap(chunk, chunk->size_in_bytes);
    }
  }
}

void* Arena::allocate_in_new_chunk(size_t size_in_bytes, size_t alignment) {
  if constexpr (gap_size != 0) {
    const uintptr_t start = align_up(cursor_ + gap_size, std::max<size_t>(alignment, 8));
    if (start + size_in_bytes < end_of(newest_chunk())) {
      cursor_ = start + size_in_bytes;
      ASAN_UNPOISON_MEMORY_REGION(reinterpret_cast<void*>(start), size_in_bytes);
      return reinterpret_cast<void*>(start);
    }
  }
  const size_t needed = align_up(sizeof(Chunk) + gap_size + alignment + size_in_bytes + 1, 256);
  size_t size = std::max(usual_chunk_size(placement_, newest_chunk().size()), needed);
  void* memory = nullptr;
  switch (placement_) {
    case Placement::Scratch: memory = size == scratch_size ? take_scratch_chunk() : os::map(size); break;
    case Placement::Small: memory = std::calloc(1, size); break;
    default: memory = os::map_low(size); break;
  }
  if (!memory) memory = take_from_reserve(size = needed);
  if (!memory) throw std::bad_alloc();
  chunks_ = new (memory) Chunk{chunks_, size};
  cursor_ = reinterpret_cast<uintptr_t>(chunks_ + 1);
  limit_ = gap_size == 0 ? end_of(newest_chunk()) : 0;
  ASAN_POISON_MEMORY_REGION(chunks_ + 1, size - sizeof(Chunk));
  return allocate(size_in_bytes, alignment);
}

std::span<const char> Arena::newest_chunk() const {
  return {reinterpret_cast<const char*>(chunks_), chunks_ ? chunks_->size_in_bytes : 0};
}

std::string_view Arena::copy_text(std::string_view text) {
  char* characters = static_cast<char*>(allocate(text.size() + 1, 1));
  text.copy(characters, text.size());
  return {characters, text.size()};
}

}  // namespace hunch
