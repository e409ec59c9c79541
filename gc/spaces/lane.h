#pragma once

#include <atomic>

#include "gc/object_model.h"

namespace hunch::gc {

// A stretch of the nursery that threads cut their buffers from with no lock.
class alignas(cache_line_size) Lane {
 public:
  static constexpr size_t longest = size_t{8} << 23;

  explicit Lane(Address base) : base_(base) {}

  // Takes from `least` to `most` bytes, or nothing.
  Range take(size_t least, size_t most) {
    for (uint64_t word = word_.load(std::memory_order_acquire);;) {
      const Range room = unpack(word);
      if (room.size() < least) return {};
      const Address cut = room.start + std::min(room.size(), most);
      if (word_.compare_exchange_weak(word, pack({cut, room.end}), std::memory_order_acquire)) return {room.start, cut};
    }
  }

  size_t room() const { return unpack(word_.load(std::memory_order_relaxed)).size(); }

  // It is closed.
  void open(Range room) { word_.store(pack(room), std::memory_order_release); }

  // Returns what was left.
  Range close() { return unpack(word_.exchange(0)); }

 private:
  static constexpr unsigned length_bits = 24;

  uint64_t pack(Range room) const { return (room.start - base_) / 8 << length_bits | room.size() / 8; }

  Range unpack(uint64_t word) const {
    const Address start = base_ + (word >> length_bits) * 8;
    return {start, start + word % (uint64_t{1} << length_bits) * 8};
  }

  const Address base_;
  std::atomic<uint64_t> word_ = 0;
};

}  // namespace hunch::gc
