#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "base/arena.h"

namespace hunch {

// A set of small integers, in an arena. Sets that meet in one operation have the same capacity.
class BitSet {
 public:
  BitSet() = default;
  BitSet(Arena& arena, size_t capacity) : words_(arena.array<uint64_t>((capacity + 63) / 64)) {}

  bool contains(size_t item) const { return (words_[item / 64] >> (item % 64) & 1) != 0; }
  bool empty() const {
    return std::all_of(words_.begin(), words_.end(), [](uint64_t word) { return word == 0; });
  }
  void insert(size_t item) { words_[item / 64] |= uint64_t{1} << (item % 64); }
  void erase(size_t item) { words_[item / 64] &= ~(uint64_t{1} << (item % 64)); }
  void clear() { std::fill(words_.begin(), words_.end(), 0); }
  void assign(const BitSet& other) { std::copy(other.words_.begin(), other.words_.end(), words_.begin()); }

  // Returns whether this set grew.
  bool insert_all(const BitSet& other) {
    uint64_t added = 0;
    for (size_t i = 0; i < words_.size(); i++) {
      added |= other.words_[i] & ~words_[i];
      words_[i] |= other.words_[i];
    }
    return added != 0;
  }

  void erase_all(const BitSet& other) {
    for (size_t i = 0; i < words_.size(); i++) words_[i] &= ~other.words_[i];
  }

  template <typename Visit>
  void for_each(const Visit& visit) const {
    for (size_t i = 0; i < words_.size(); i++) {
      for (uint64_t word = words_[i]; word != 0; word &= word - 1) visit(i * 64 + std::countr_zero(word));
    }
  }

 private:
  std::span<uint64_t> words_;
};

}  // namespace hunch
