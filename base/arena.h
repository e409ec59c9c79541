#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "base/bits.h"

namespace hunch {

// Bump allocation of zeroed memory that is freed all at once. Destructors never run. Not thread-safe.
class Arena {
 public:
  enum class Placement : uint8_t {
    Scratch,  // For brief work. Its memory is recycled, so it is likely to be mapped and cached already.
    Small,    // For one of many arenas that may each last long and stay small.
    // Below 2 GB while the system has room there, so that machine code can hold an address in 32 bits.
    PreferLow,
    LargeAndLow,  // Likewise, for an arena that is sure to grow. It starts with a huge page.
  };

  explicit Arena(Placement placement = Placement::Scratch) : placement_(placement) {}
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  void* allocate(size_t size_in_bytes, size_t alignment = 8) {
    const uintptr_t start = align_up(cursor_, alignment);
    if (start + size_in_bytes >= limit_) return allocate_in_new_chunk(size_in_bytes, alignment);
    cursor_ = start + size_in_bytes;
    return reinterpret_cast<void*>(start);
  }

  template <typename T, typename... Args>
  T* make(Args&&... args) {
    return new (allocate(sizeof(T), alignof(T))) T{std::forward<Args>(args)...};
  }

  template <typename T>
  std::span<T> array(size_t count) {
    T* items = static_cast<T*>(allocate(sizeof(T[1]) * count, alignof(T)));
    std::uninitialized_default_construct_n(items, count);
    return {items, count};
  }

  template <typename Range, typename T = typename Range::value_type>
  std::span<T> copy(const Range& range) {
    T* items = static_cast<T*>(allocate(sizeof(T[1]) * range.size(), alignof(T)));
    std::uninitialized_copy(range.begin(), range.end(), items);
    return {items, range.size()};
  }

  // The copy is followed by a NUL.
  std::string_view copy_text(std::string_view text);

  // The chunk that the last allocation came from.
  std::span<const char> newest_chunk() const;

 private:
  struct Chunk;

  void* allocate_in_new_chunk(size_t size_in_bytes, size_t alignment);

  uintptr_t cursor_ = 0;
  uintptr_t limit_ = 0;
  Chunk* chunks_ = nullptr;
  Placement placement_;
};

}  // namespace hunch
