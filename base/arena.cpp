#include "base/arena.h"

#include <algorithm>
#include <cstdlib>
#include <new>

#include "base/os_memory.h"

namespace hunch {

struct Arena::Chunk {
  Chunk* previous;
  size_t size_in_bytes;
};

Arena::~Arena() {
  while (Chunk* chunk = chunks_) {
    chunks_ = chunk->previous;
    if (placement_ == Placement::PreferLow) {
      os::unmap(chunk, chunk->size_in_bytes);
    } else {
      std::free(chunk);
    }
  }
}

void* Arena::allocate_in_new_chunk(size_t size_in_bytes, size_t alignment) {
  const bool low = placement_ == Placement::PreferLow;
  // Mapped pages are zeroed only when touched, so mapped chunks can start large.
  const size_t first_size = low ? 256 << 10 : placement_ == Placement::Small ? 2 << 10 : 8 << 10;
  const size_t usual_size = chunks_ ? std::min(chunks_->size_in_bytes * 2, first_size * 16) : first_size;
  const size_t size = std::max(usual_size, align_up(sizeof(Chunk) + alignment + size_in_bytes + 1, low ? 4096 : 1024));
  void* memory = low ? os::map_low(size) : std::calloc(1, size);
  if (!memory) throw std::bad_alloc();
  chunks_ = new (memory) Chunk{chunks_, size};
  cursor_ = reinterpret_cast<uintptr_t>(chunks_ + 1);
  limit_ = reinterpret_cast<uintptr_t>(memory) + size;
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
